// The two promises that placeholders must keep, on traffic made of everything that they react to.
import { homedir } from 'node:os'
import { basename } from 'node:path'
import * as fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { scriptedResponse } from '../../src/index.ts'
import { WIRES } from '../../src/wire/registry.ts'
import { stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'
import { passes } from './say.ts'

afterEach(() => vi.unstubAllEnvs())

const RUNS = { seed: 11, numRuns: 150 * Number(process.env.PROPERTY_RUNS ?? 1) }
const [TOKEN, ROOT] = ['Wn4hT7qLx2Zc9RbV6sKd', '/srv/dev/Shop-api']

const ORDINARY =
  `user content assistant data sunshine customer_id data/input.csv varchar(255) gpt-5-nano-2025 42 1900000000
  /tmp/backup2023 0b7e5d1c-92a4-4c3e-8f6b-7d21c9e04a55 2020-05-17 9f86d081884c7d65 é😀 C:\\dir "quoted" key=notes/a.md
  {{today}} {{!root}} {{secret}} {{secret.1}} {{mask:time}} {{order}} {{tmp1:name}} {{port:number}} {{ {{ignored}}`.split(
    /\s+/,
  )
/** What varies, by the index of its meaning, since a temporary folder is made anew for each case. */
const varying = (dir) => [
  dir,
  basename(dir).toLowerCase(),
  encodeURIComponent(dir),
  ROOT,
  'Shop-api',
  homedir(),
  new Date().toISOString().slice(0, 10),
  TOKEN,
  'A-1001',
  '12ms',
]

const token = fc.oneof(fc.constantFrom(...ORDINARY), fc.nat(varying('/x').length - 1))
const tokens = fc.array(token, { minLength: 1, maxLength: 8 })
const variable = fc.tuple(
  fc.constantFrom(
    'PRIMARY_KEY',
    'S3_KEY',
    'STOP_TOKEN',
    'DB_PASSWORD',
    'DEPLOY_TOKEN',
    'CLIENT_SECRET',
    'AUTH_MODE',
    'NOTE',
  ),
  fc.constantFrom(TOKEN, `Bearer ${TOKEN}`, ...ORDINARY),
)
const wire = fc.constantFrom(...WIRES.map(({ name }) => name))

function declare(cassette) {
  cassette.variable('order', 'A-1001')
  cassette.variable('port', 42424)
  cassette.mask('time', /\d+ms/)
}

test('for any traffic and any environment, the app gets on replay exactly what it got while recording', async () => {
  const turn = fc.record({ prompt: tokens, text: tokens, argument: tokens, size: fc.integer({ min: 1, max: 9 }) })
  const cases = [
    wire,
    fc.array(turn, { minLength: 1, maxLength: 3 }),
    fc.array(variable, { maxLength: 3 }),
    fc.constantFrom(' ', '\n', '', '='),
  ]
  const property = fc.asyncProperty(...cases, async (name, turns, environment, gap) => {
    vi.unstubAllEnvs()
    for (const pair of environment) vi.stubEnv(...pair)
    const { record, replay } = stubbed(name)
    const values = varying(tempDir())
    const spell = (list) => list.map((it) => (typeof it === 'number' ? values[it] : it)).join(gap)
    const replies = turns.map(({ text, argument, size }) => () => {
      const args = { plain: spell(argument), nested: JSON.stringify({ [spell(text)]: spell(argument) }) }
      const split = (whole) => whole.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? []
      return scriptedResponse(name, { text: spell(text), toolCalls: [{ name: 'act', arguments: args }] }, { split })
    })
    const app = async ({ cassette, provider }) => {
      declare(cassette)
      const [messages, got] = [[], []]
      for (const { prompt } of turns) {
        messages.push({ role: 'user', content: spell(prompt) })
        const { text, tool_calls } = await provider().complete({ messages })
        messages.push({ role: 'assistant', content: text })
        got.push({ text, tool_calls })
      }
      return got
    }
    const recorded = await record(replies, app, { root: ROOT })
    expect(await replay(app, { root: ROOT })).toEqual(recorded)
  })
  await fc.assert(property, RUNS)
})

test('any change of one token of a request, outside a placeholder, is a miss', async () => {
  const change = fc.record({ at: fc.nat(), to: fc.option(token), inserts: fc.boolean() })
  const property = fc.asyncProperty(
    wire,
    tokens,
    change,
    fc.boolean(),
    async (name, list, { at, to, inserts }, inJson) => {
      const place = at % list.length
      const changed = list.toSpliced(place, inserts ? 0 : 1, ...(to === null ? [] : [to]))
      fc.pre((inserts || typeof list[place] === 'string') && changed.join() !== list.join())
      vi.stubEnv('DEPLOY_TOKEN', TOKEN)
      const { record, replay } = stubbed(name)
      const values = varying(tempDir())
      const app =
        (words) =>
        ({ cassette, provider }) => {
          declare(cassette)
          const text = words.map((it) => (typeof it === 'number' ? values[it] : it)).join(' ')
          return provider().complete({
            messages: [{ role: 'user', content: inJson ? JSON.stringify({ text }) : `> ${text}` }],
          })
        }
      await record(['OK'], app(list), { root: ROOT })
      expect(await passes(replay(app(list), { root: ROOT }))).toBe(true)
      expect(await passes(replay(app(changed), { root: ROOT }))).toBe(false)
    },
  )
  await fc.assert(property, RUNS)
})
