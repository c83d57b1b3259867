import { spawnSync } from 'node:child_process'
import { brotliCompressSync, constants, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { LIMITS } from '../../src/core/limits.ts'
import { nock, rVcr, vcrpy, vcrpyBinary } from './dialects.ts'

const READER = new URL('../../src/importers/read-foreign.ts', import.meta.url)
const PROGRAM = `
  import { buffer } from 'node:stream/consumers'
  import { readForeign } from '${READER}'
  try {
    readForeign(await buffer(process.stdin), 'in')
  } catch ({ code, message }) {
    // Buffers live outside the heap, so the cap on it does not see them.
    console.log(JSON.stringify({ code, message, peakMiB: process.resourceUsage().maxRSS / 1024 }))
  }`

const zeros = (bytes = LIMITS.bodyBytes + 1) => Buffer.alloc(bytes)
const gzipBomb = () => Buffer.concat(Array(4096).fill(gzipSync(zeros(1 << 20))))
const fastBrotli = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }
const lines = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join('\n')

const BOMBS = [
  [
    'aliases',
    () => `interactions: &a0 [x]\n${lines(30, (i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`)}`,
    /aliases/,
  ],
  [
    'aliases of a long text',
    () => `interactions: &a ${'x'.repeat(1 << 20)}\nb: [${'*a,'.repeat(5000)}]`,
    /aliases expand/,
  ],
  [
    'nesting through aliases',
    () => `interactions: &a0 []\n${lines(999, (i) => `a${i + 1}: &a${i + 1} [*a${i}]`)}`,
    /nested/,
  ],
  ['nested flow YAML', () => `interactions: ${'['.repeat(1e6)}`, /nested deeper/],
  ['nested block YAML', () => `interactions:\n${'- '.repeat(1e5)}`, /nested deeper/],
  ['nested JSON', () => `{"log":${'['.repeat(1e6)}`, /nested deeper/],
  ['a nested request body', () => nock({ body: `${'['.repeat(1e5)}${']'.repeat(1e5)}` }), /limits on nesting/],
  ['tiny YAML values', () => gzipSync(`interactions:\n${'- a\n'.repeat(1e7)}`), /million tokens/],
  ['tiny JSON values', () => gzipSync(`[${'{},'.repeat(1e7)}{"scope":1}]`), /million tokens/],
  ['lines to indent', () => `interactions:\n${' '.repeat(1e5)}a: '${'x\n'.repeat(1e4)}'`, /not valid YAML/],
  ['YAML errors', () => `${vcrpy()}${']\n'.repeat(1e6)}`, /not valid YAML/],
  ['a gzipped file', gzipBomb, /decompresses past the limit/],
  ['a gzipped body', () => vcrpyBinary(gzipBomb(), 'gzip'), /decompresses past the limit/],
  ['a Brotli body', () => vcrpyBinary(brotliCompressSync(zeros(), fastBrotli), 'br'), /decompresses past the limit/],
  [
    'a raw_gzip body',
    () => rVcr(`raw_gzip: ${deflateSync(zeros()).toString('base64')}`),
    /decompresses past the limit/,
  ],
  ['a zstd body', () => vcrpyBinary(zstdCompressSync(zeros()), 'zstd'), /decompresses past the limit/],
]

test.each(BOMBS)(
  'refuses a bomb of %s within caps on memory and time',
  { timeout: 60_000 },
  (_name, build, message) => {
    const args = ['--max-old-space-size=192', '--input-type=module', '--eval', PROGRAM]
    const child = spawnSync(process.execPath, args, { input: build(), timeout: 30_000, encoding: 'utf8' })
    expect(child.status, child.stderr).toBe(0)
    const refusal = JSON.parse(child.stdout)
    expect(refusal).toMatchObject({ code: 'invalid-file', message: expect.stringMatching(message) })
    expect(refusal.peakMiB).toBeLessThan(700)
  },
)
