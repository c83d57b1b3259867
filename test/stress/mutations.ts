// Small changes to valid input, and every reader that a cassette has to get past.
import * as fc from 'fast-check'
import { expect } from 'vitest'
import { readCassette } from '../../src/cassette/file.ts'
import { entriesAsWritten, exchangesAsWritten } from '../../src/cassette/rewrite.ts'
import { verifyCassettes } from '../../src/cli/commands/verify/verify.ts'
import { reportOfRecording } from '../../src/cli/read-run.ts'
import { exchangesJson } from '../../src/report/render/exchanges-json.ts'
import { transcriptPage } from '../../src/report/render/html/transcript-page.ts'
import { transcriptText } from '../../src/report/render/transcript/text.ts'
import { transcriptOf } from '../../src/report/render/transcript/transcript.ts'

/** Checks a seeded property. `PROPERTY_RUNS=20` searches twenty times as long. */
export function forAny(arbitrary, runs, check) {
  const settings = { seed: 1, numRuns: runs * Number(process.env.PROPERTY_RUNS ?? 1) }
  return fc.assert(fc.asyncProperty(arbitrary, check), settings)
}

/** Any index, to be taken modulo a length. */
export const place = fc.noBias(fc.nat(999_999))

/** As JSON text, since JavaScript has no value for some of them. */
const ODD_VALUES = {
  ...Object.fromEntries(
    [
      ...['null', 'true', '""', '[]', '{}', '[null]', '[[]]', '[{}]', '"[]"', '"{"'],
      ...['0', '-0', '-1', '0.5', '4000000000', '1e999', '12345678901234567890'],
      ...['"__proto__"', '"constructor"', '{"__proto__":{"type":1}}', '{"toString":1,"valueOf":1}', '{"rawJSON":"1"}'],
      ...['"\\ud800"', '"\\u0000\\r\\n"', '"{{secret}}"', '"¶§¤$id;"', '{"$date":1}'],
    ].map((text) => [text, text]),
  ),
  'deep lists': `${'['.repeat(20_000)}${']'.repeat(20_000)}`,
  'deep objects': `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`,
  'rather deep': `${'[{"a":'.repeat(240)}1${'}]'.repeat(240)}`,
  'deep text': `"${'['.repeat(20_000)}${']'.repeat(20_000)}"`,
}

export const mutation = fc.record({ at: place, to: fc.constantFrom('nothing', ...Object.keys(ODD_VALUES)) })

/** JSON text with one of its values replaced or left out. Any other text is replaced whole. */
export function mutated(text, { at, to }) {
  let [count, index] = [0, 0]
  try {
    JSON.parse(text, () => void count++)
  } catch {
    return ODD_VALUES[to] ?? ''
  }
  const mark = to === 'nothing' ? undefined : '<mutated>'
  const marked = JSON.parse(text, (_key, value) => (index++ === at % count ? mark : value))
  return (JSON.stringify(marked) ?? '').replace('"<mutated>"', () => ODD_VALUES[to])
}

/** The texts with one of them mutated. */
export const withOneMutated = (texts, which, change) =>
  texts.with(which % texts.length, mutated(texts[which % texts.length], change))

const SCRAPS = [
  '',
  '\n',
  ' ',
  '"',
  '=',
  '\\',
  '%',
  '(',
  '[',
  '0',
  '-1',
  '99999999999',
  '{{',
  '{{secret.A}}',
  '§',
  '¤',
  '¶',
]

export const edits = fc.array(fc.tuple(place, fc.nat(8), fc.constantFrom(...SCRAPS)), { minLength: 1, maxLength: 3 })

export const edited = (text, edits) =>
  edits.reduce((it, [at, cut, scrap]) => it.slice(0, at % it.length) + scrap + it.slice((at % it.length) + cut), text)

/** Does what `respool show` does in each of its forms. */
export async function show(path) {
  const recording = readCassette(path)
  const transcript = transcriptOf(entriesAsWritten(recording), 'time')
  return [
    [...exchangesJson(exchangesAsWritten(recording))].join(''),
    transcriptText(transcript, false),
    await transcriptPage(transcript, await reportOfRecording(recording), path),
  ]
}

/** What respool has recorded, it can show, and can write a golden for that reads back. */
export async function expectReadable(path) {
  await show(path)
  await verifyCassettes({ paths: [path], update: true })
  expect((await verifyCassettes({ paths: [path] })).runs).toMatchObject([{ state: 'unchanged', problems: [] }])
}
