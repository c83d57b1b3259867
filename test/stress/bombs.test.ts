import { spawnSync } from 'node:child_process'
import { truncateSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { tempDir } from '../support/temp-dir.ts'

const CLI = join(import.meta.dirname, '../../bin/respool.js')
const times = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join('')
const cassette = (exchanges, rest = '') => `respool: 1\n${rest}exchanges:\n${exchanges}complete: true\n`
const exchange = (request, response = '') =>
  `- request:\n    url: https://h/\n${request}  response:\n    status: 200\n${response}`
const stream = (shape, rows) =>
  exchange('', `    shapes: |\n      ${shape}\n    events: |\n${'      0 0\n'.repeat(rows)}`)
const MEGABYTE = 'x'.repeat(1e6)

function refusalOf(path) {
  const { status, stderr } = spawnSync(process.execPath, ['--max-old-space-size=384', CLI, 'show', '--json', path], {
    timeout: 20_000,
    encoding: 'utf8',
  })
  expect([status, stderr.trim().split('\n').length], stderr.slice(0, 500)).toEqual([2, 1])
  return stderr
}

test.for(
  Object.entries({
    'aliases of aliases': () =>
      cassette(
        exchange('    body: *a30\n'),
        `a0: &a0 [x]\n${times(30, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}]\n`)}`,
      ),
    'aliases of a long text': () => cassette(exchange(`    body: [&a ${MEGABYTE}${', *a'.repeat(5000)}]\n`)),
    'nesting by brackets': () => cassette(exchange(`    body: ${'['.repeat(1e6)}\n`)),
    'nesting by aliases': () =>
      cassette(exchange('    body: *a5000\n'), `a0: &a0 []\n${times(5000, (i) => `a${i + 1}: &a${i + 1} [*a${i}]\n`)}`),
    'nesting by deltas': () =>
      cassette(
        exchange('    body: {a: 1}\n') +
          times(3, (i) =>
            exchange(
              `    continues: ${i + 1}\n    changes: [{set: /a${'/0'.repeat(90 * i)}, to: ${'['.repeat(90)}1${']'.repeat(90)}}]\n`,
            ),
          ),
      ),
    'a flood of tiny values': () => cassette(exchange(`    body: [${'1,'.repeat(4e6)}]\n`)),
    'many rows of a long shape': () => cassette(stream(MEGABYTE, 100_000)),
    'many streams of a shared value': () => cassette(stream('¤@0;', 200).repeat(100), `shared: |\n  ${MEGABYTE}\n`),
    'many references in one shape': () => cassette(stream('¤@0;'.repeat(100_000), 1), `shared: |\n  ${MEGABYTE}\n`),
    'many edits of a long text': () =>
      cassette(
        exchange(`    body: {a: ${MEGABYTE.repeat(10)}}\n`) +
          times(3000, (i) => exchange(`    continues: ${i + 1}\n    changes: [{replace: /a, old: x, new: "y"}]\n`)),
      ),
  }),
)('a cassette with %s is refused under a cap on memory and time', ([, text]) => {
  const path = join(tempDir(), 'bomb.yaml')
  writeFileSync(path, text())
  expect(refusalOf(path)).toMatch(/bomb.yaml:\d+: .*limit/)
})

test('a huge file is refused unread', () => {
  const path = join(tempDir(), 'huge.yaml')
  writeFileSync(path, '')
  truncateSync(path, 2 ** 33)
  expect(refusalOf(path)).toContain('over the limit of 256 MiB')
})

test('a reply that decompresses past the limit fails the recording, even if the app swallows that', async () => {
  const member = gzipSync(Buffer.alloc(2 ** 26))
  const server = createServer((_, response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(Buffer.concat(Array(200).fill(member))),
  )
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening))
  onTestFinished(() => server.close().closeAllConnections())
  vi.stubEnv('TMPDIR', tempDir())
  const drain = async ({ fetch }) =>
    (await fetch(`http://127.0.0.1:${server.address().port}/`)).body.pipeTo(new WritableStream()).catch(() => {})
  await expect(withCassette(join(tempDir(), 'run.yaml'), { mode: 'record' }, drain)).rejects.toThrow('256 MiB')
})
