// The whole search, on every wire, against the harness that respool ships.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { httpProvider, runAgent } from '../../../src/index.ts'
import { checkHarness } from '../../../src/properties/index.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { record, reference, tools } from './harnesses.ts'

describe.each(WIRES.map(({ name }) => name))('runAgent on %s', (wire) => {
  test.each([true, false])('passes everything (stream: %s)', async (stream) => {
    const { path, agent } = await record(wire, reference(wire, { stream }))
    const { runs } = await checkHarness(path, agent, { seed: 1, variations: 'all' })
    expect(runs).toBeGreaterThan(stream ? 99 : 20)
  })

  test('passes in a new temporary folder each time, with a variable that needs escaping', async () => {
    let count = 0
    const run = async (baseUrl, cassette) => {
      const folder = mkdtempSync(join(tmpdir(), 'respool-run-'))
      const label = cassette.variable('label', `étiquette "${count++}"`)
      const provider = httpProvider({ wire, baseUrl, model: 'scripted' })
      const report = await runAgent({ provider, prompt: `${folder}\n${label}`, tools })
      rmSync(folder, { recursive: true })
      return { report, printed: JSON.stringify(report), folder, startedAt: new Date(), elapsedMs: Math.random() }
    }
    const script = ({ messages }, index) => {
      const [folder, label] = messages[0].content.split('\n')
      return index === 0 ? { toolCalls: [{ name: 'write_file', arguments: { path: `${folder}/é` } }] } : `See ${label}.`
    }
    const { path, agent } = await record(wire, run, script)
    expect(readFileSync(path, 'utf8')).toMatch(/\{\{tmp1\}\}.*\{\{label\}\}/s)
    expect(await checkHarness(path, agent, { seed: 2, runs: 70 })).toMatchObject({ runs: 70, inconclusive: 0 })
  })
})
