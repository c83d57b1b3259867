import { readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { sessionOf } from '../../src/engine/session-of.ts'
import { stubbed } from '../support/stubbed.ts'

const ask =
  (prompt) =>
  async ({ provider, cassette }) => {
    await provider().complete({ messages: [{ role: 'user', content: prompt }], tools: [] })
    return { mode: cassette.mode, report: await cassette.report(), traffic: sessionOf(cassette).traffic() }
  }

describe('live', () => {
  const live = { mode: 'live' }

  test('asks the model even where the cassette has a match, with its rules, and changes no file', async () => {
    const run = stubbed()
    await run.record(['Then.'], ask('It took 4ms.'), { masks: { took: /\d+ms/ } })
    const before = run.text()
    const { mode, report, traffic } = await run.record(['Now.'], ask('It took 9ms.'), live)
    expect([mode, report.final_message]).toEqual(['live', 'Now.'])
    expect(JSON.stringify(traffic)).toContain('It took {{mask:took}}.')
    expect(run.text()).toBe(before)
  })

  test('needs no cassette, may share a path, and sets nothing aside when it fails', async ({ onTestFinished }) => {
    const printed = vi.spyOn(console, 'error')
    onTestFinished(() => printed.mockRestore())
    const run = stubbed()
    await Promise.all([run.record(['a'], ask('a'), live), run.record(['b'], ask('b'), live)])
    const failing = (tools) => ask('c')(tools).then(() => Promise.reject(new Error('drifted')))
    await expect(run.record(['c'], failing, live)).rejects.toThrow('drifted')
    expect(printed).not.toHaveBeenCalled()
    expect(readdirSync(dirname(run.path))).toEqual([])
  })
})
