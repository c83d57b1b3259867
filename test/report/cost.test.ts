import { expect, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { costsOf } from '../../src/report/cost.ts'
import { diffExactly } from '../../src/report/diff/diff-reports.ts'
import { formatReport, parseReport } from '../../src/report/schema/parse-report.ts'
import { exchange, user } from '../agent/exchanges.ts'

const reply = (tokens) => ({ text: 'Hi.', usage: { prompt_tokens: tokens, completion_tokens: 10 } })
const goldenOf = async (it) => parseReport(formatReport(await reportOf([it])))

test('a Converse reply, which names no model, is priced by the one that was asked for', async () => {
  const model = 'amazon.nova-pro-v1:0'
  const report = await goldenOf(exchange([user('Hi')], reply(1000), { wire: 'bedrock-converse', model }))
  expect(report.turn_details[0]).toMatchObject({ model: null, billed_as: { model } })
  expect((await costsOf([report]))[0]).toBeGreaterThan(0)

  const older = { ...report, turn_details: [{ ...report.turn_details[0], billed_as: undefined }] }
  expect([diffExactly(older, report), diffExactly(report, older)]).toEqual([[], []])
})

test("Cohere's preamble counts as context, and costs nothing", async () => {
  const cohere = (tokens) => exchange([user('Hi')], reply(tokens), { wire: 'cohere', model: 'command-r-plus' })
  const withPreamble = cohere(1000)
  withPreamble.response.frames = withPreamble.response.frames.map((frame) =>
    Buffer.from(
      String(Buffer.from(frame)).replace('"billed_units":{"input_tokens":1000', '"billed_units":{"input_tokens":20'),
    ),
  )
  const reports = [await goldenOf(withPreamble), await goldenOf(cohere(20))]
  const [cost, costOfTwenty] = await costsOf(reports)
  expect(reports[0].usage.input_tokens).toBe(1000)
  expect(cost).toBeGreaterThan(0)
  expect(cost).toBe(costOfTwenty)
})

test('a reply that names its model needs no `billed_as`', async () => {
  expect((await goldenOf(exchange([user('Hi')], reply(5)))).turn_details[0]).not.toHaveProperty('billed_as')
})
