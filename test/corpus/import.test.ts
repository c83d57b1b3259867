import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { readCassette } from '../../src/cassette/file.ts'
import { importCassettes } from '../../src/cli/commands/import/import.ts'
import { readForeign } from '../../src/importers/read-foreign.ts'
import { wireOf } from '../../src/wire/registry.ts'
import { tempDir } from '../support/temp-dir.ts'
import { CORPUS } from './corpus.ts'

const FOREIGN = join(CORPUS, 'foreign')
const INDEX = JSON.parse(readFileSync(join(FOREIGN, 'index.json'), 'utf8'))
const FORMATS = { vcrpy: 'VCR.py', 'ruby-vcr': 'Ruby VCR', 'go-vcr': 'go-vcr', 'polly-har': 'HAR', 'nock-json': 'nock' }

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')

function imported(source) {
  const output = join(tempDir(), 'cassette.yaml')
  expect(importCassettes({ input: source, output }).failed).toEqual([])
  return readCassette(output).entries
}

describe.each(INDEX)('$file', ({ file, format, interactions }) => {
  const source = join(FOREIGN, file)

  test('is read exactly, and loses nothing in the cassette', () => {
    const foreign = readForeign(readFileSync(source), source)
    expect(foreign).toMatchObject({ format: FORMATS[format], leftOut: 0, warnings: [] })
    const exchanges = imported(source)
    expect(exchanges).toHaveLength(interactions.length)
    for (const [i, { method, url, status, sha256: digest }] of interactions.entries()) {
      const { responseBody } = foreign.traffic[i]
      expect(foreign.traffic[i].url).toBe(url)
      if (digest) expect(sha256(responseBody)).toBe(digest)
      expect(exchanges[i]).toMatchObject({ request: { method }, response: { status, delays: null } })
      expect(Buffer.concat(exchanges[i].response.frames).toString('latin1')).toBe(responseBody.toString('latin1'))
    }
  })

  test.runIf(interactions.some(wireOf))('gives a Report', async ({ skip }) => {
    const exchanges = imported(source)
    const calls = exchanges.filter(({ request }) => wireOf(request)).map(({ response }) => response)
    skip(calls.length === 0, 'its model has a format of its own')
    const report = await reportOf(exchanges)
    if (calls.every(({ status }) => status !== 200)) {
      expect(report).toMatchObject({ status: 'model_error', final_message: null, error: expect.any(String) })
      return
    }
    expect(report.status).toBe(report.final_message ? 'completed' : 'max_turns')
    expect(report.final_message ?? report.tool_calls[0]).toBeTruthy()
    expect(report.turns).toBeGreaterThan(0)
    expect(report.turns).toBeLessThanOrEqual(calls.length)
  })
})

test('the whole folder converts', () => {
  const { written, failed, skipped } = importCassettes({ input: FOREIGN, output: tempDir() })
  expect(failed).toEqual([])
  expect(written).toHaveLength(INDEX.length)
  expect(skipped.map(({ source }) => source)).toEqual([join(FOREIGN, 'index.json')])
})
