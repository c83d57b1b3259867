import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { runAgent } from '../../src/index.ts'
import { goldenPath } from '../../src/report/golden.ts'
import { compareWithTraffic, Golden } from '../../src/runner/golden.ts'
import { stubbed } from '../support/stubbed.ts'

const ask = ({ provider }, prompt = 'Hello') => runAgent({ provider: provider(), prompt })
const REPORTS = {
  own: ask,
  traffic: (run) => ask(run).then(() => run.cassette.report()),
  'traffic so far': async (run) => {
    const report = await REPORTS.traffic(run)
    await ask(run, 'And then')
    return report
  },
}

/** One test with a golden. `record` takes the number of input tokens that the model counts this time. */
function goldenTest(reportOf) {
  const { path, text, record, replay } = stubbed()
  const check = (edit) => async (run) => {
    const golden = new Golden(run.cassette)
    const problem = golden.check(edit(await reportOf(run)), { update: 'none', updateCommand: () => 'update' })
    return { golden, problem, cassette: run.cassette }
  }
  const stored = () => JSON.parse(readFileSync(goldenPath(path), 'utf8'))
  const same = (report) => report
  return {
    files: () => [text(), stored()],
    removeGolden: () => rmSync(goldenPath(path)),
    editGolden: (edit) => writeFileSync(goldenPath(path), JSON.stringify(edit(stored()))),
    async record(prompt_tokens, edit = same) {
      const { golden } = await record(
        () => ({ text: 'Hi', usage: { prompt_tokens, completion_tokens: 5 } }),
        check(edit),
      )
      await golden.save()
    },
    /** What the test and `verify` find wrong. */
    async problems(edit = same) {
      const { problem, cassette } = await replay(check(edit))
      const { changes } = compareWithTraffic(stored(), await cassette.report())
      return [problem ?? [], changes.map(({ summary }) => summary)].flat()
    },
  }
}

const counting = (input_tokens) => (report) => ({ ...report, usage: { ...report.usage, input_tokens } })

describe.for(Object.keys(REPORTS))('a golden of the Report "%s"', (kind) => {
  test('allows no other token count on replay', async () => {
    const { record, editGolden, problems } = goldenTest(REPORTS[kind])
    await record(100)
    editGolden(counting(101))
    const change = 'The input tokens changed: 101 → 100'
    expect(await problems()).toEqual([expect.stringContaining(change), expect.stringContaining(change)])
  })

  test('stays with its cassette when only a few tokens differ', async () => {
    const { record, files, problems } = goldenTest(REPORTS[kind])
    await record(100)
    const before = files()
    await record(103)
    if (kind !== 'traffic so far') expect(files()).toEqual(before)
    expect(await problems()).toEqual([])
  })

  test.for([
    ['is missing', ({ removeGolden }) => removeGolden()],
    ['has drifted from its cassette', ({ editGolden }) => editGolden(counting(102))],
    ['has drifted to the new count', ({ editGolden }) => editGolden(counting(103))],
    ['says something else', ({ editGolden }) => editGolden((it) => ({ ...it, final_message: 'Bye' }))],
  ])('matches a replay after recording again, when the old one %s', async ([, spoil]) => {
    const it = goldenTest(REPORTS[kind])
    await it.record(100)
    spoil(it)
    await it.record(103)
    expect(await it.problems()).toEqual([])
  })
})

test('a harness that now counts a little differently gets a golden that its replay matches', async () => {
  const { record, problems } = goldenTest(ask)
  const oneMore = (report) => counting(report.usage.input_tokens + 1)(report)
  await record(100)
  await record(103, oneMore)
  expect(await problems(oneMore)).toEqual([])
})

test('a Report may gain a field, and may not lose one, whichever harness it names', async () => {
  const { record, problems } = goldenTest(ask)
  const older = ({ turn_details, conversations, ...report }) => ({ ...report, harness: 'mine' })
  await record(100)
  expect(await problems(older)).toEqual([expect.stringContaining('The Report no longer has the details of each turn')])
  await record(100, older)
  expect([await problems(older), await problems()]).toEqual([[], []])
})
