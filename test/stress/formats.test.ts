// Damaged cassettes, goldens, encodings and links give a value or one of respool's own errors, in whatever reads them.
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import { verifyCassettes } from '../../src/cli/commands/verify/verify.ts'
import { RespoolError, withCassette } from '../../src/index.ts'
import { goldenPath } from '../../src/report/golden.ts'
import { LINK, takeLink, withLink } from '../../src/transport/child/link.ts'
import { stubbed } from '../support/stubbed.ts'
import { newPath } from '../transport/channel/sockets.ts'
import { edited, edits, expectReadable, forAny, mutated, mutation, show } from './mutations.ts'
import { KEY } from './project.ts'

function rethrowUnlessOurs(error) {
  // A reply whose status is edited to 0 replays as a broken connection.
  if (!(error instanceof RespoolError) && error.message !== 'fetch failed') throw error
}

/** The agent's own recording. */
const SOUND = readFileSync(join(import.meta.dirname, '../cassette/fixtures/every-kind.yaml'), 'utf8')
const SOUND_JSON = JSON.stringify(parse(SOUND))

test.for([
  ['one odd value', mutation, (change) => mutated(SOUND_JSON, change)],
  ['a few edits', edits, (change) => edited(SOUND, change)],
])('a cassette with %s is shown and replayed, or refused', async ([, changes, damaged]) => {
  vi.stubEnv('OPENAI_BASE_URL', 'http://127.0.0.1:9/v1').stubEnv('OPENAI_API_KEY', KEY)
  const { agent } = await import('./agent.js')
  const path = newPath()
  let replayed = 0
  const run = async (cassette) => {
    await agent(['fetch', 'tool'], cassette)
    replayed++
  }
  await forAny(changes, 200, async (change) => {
    writeFileSync(path, damaged(change))
    await show(path).catch(rethrowUnlessOurs)
    await withCassette(path, { capture: () => true }, run).catch(rethrowUnlessOurs)
  })
  expect(replayed).toBeGreaterThan(10)
})

test('a golden with one odd value is compared, or refused', async () => {
  const path = newPath()
  writeFileSync(path, SOUND)
  await expectReadable(path)
  const golden = readFileSync(goldenPath(path), 'utf8')
  await forAny(mutation, 200, async (change) => {
    writeFileSync(goldenPath(path), mutated(golden, change))
    expect((await verifyCassettes({ paths: [path] })).runs).toHaveLength(1)
  })
})

const base64 = (bytes) => Buffer.from(bytes).toString('base64')
const FILE = `name = "demo"\ntoken = "${KEY}"\n${'A line of the file.\n'.repeat(5)}`
const ENCODED = [
  base64(FILE),
  base64(FILE).replace(/.{64}/g, '$&\r\n'),
  base64(gzipSync(FILE)),
  gzipSync(FILE).toString('latin1'),
  JSON.stringify({ url: `data:text/plain;base64,${base64(base64(FILE))}` }),
  encodeURIComponent(base64(FILE)),
]

test('an encoded secret with a few edits is replayed exactly, or refused', async () => {
  vi.stubEnv('OPENAI_API_KEY', KEY)
  const { path, record, replay } = stubbed()
  await forAny(fc.tuple(fc.constantFrom(...ENCODED), edits), 150, async ([text, change]) => {
    const body = Buffer.from(edited(text, change), 'latin1')
    const send = async ({ fetch }) => (await fetch('https://files.example/', { method: 'PUT', body })).bytes()
    rmSync(path, { force: true })
    const refusal = await record([new Response(body)], send).then(
      () => {},
      (error) => error.message,
    )
    // A damaged encoding may show its secret, and yet not be written back as it was.
    if (refusal) return void expect(refusal).toContain('a secret cannot be taken out')
    expect(Buffer.from(await replay(send))).toEqual(body)
    expect(readFileSync(path, 'utf8')).not.toContain(KEY)
  })
})

const name = fc.constantFrom('NODE_OPTIONS', 'PATH', 'HTTPS_PROXY', 'OPENAI_BASE_URL')
const variables = fc.dictionary(name, fc.string({ unit: 'binary', minLength: 1 }), { noNullPrototype: true })
const linkWith = ({ NODE_OPTIONS, ...variables }) => ({
  relay: 'http://127.0.0.1:1',
  variables,
  hosts: [],
  offersAll: false,
})

test('a child gets back the environment that it was given', async () => {
  await forAny(fc.tuple(variables, variables), 500, async ([given, ours]) => {
    const env = withLink(given, linkWith(ours))
    expect(takeLink(env)).toMatchObject(linkWith(ours))
    expect(env).toEqual(given)
  })
})

test('a damaged link is read, or named as the cause', async () => {
  const sound = withLink({ HTTPS_PROXY: 'a' }, linkWith({ HTTPS_PROXY: 'b' }))
  const damaged = fc.oneof(
    edits.map((change) => edited(sound[LINK], change)),
    mutation.map((change) => encodeURIComponent(mutated(decodeURIComponent(sound[LINK]), change))),
  )
  await forAny(damaged, 500, async (text) => {
    try {
      takeLink({ ...sound, [LINK]: text })
    } catch (error) {
      expect(error.message).toContain(LINK)
    }
  })
})
