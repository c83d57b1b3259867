import { expect, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { costsOf } from '../../src/report/cost.ts'
import { diffReports } from '../../src/report/diff/diff-reports.ts'
import { brokenInvariants } from '../../src/report/schema/invariants.ts'

/** An exchange, which is a POST if it has a request body. A reply in a string is sent as it is. */
function exchange(path, json, reply, more = {}) {
  const frames = [Buffer.from(typeof reply === 'string' ? reply : JSON.stringify(reply), 'latin1')]
  return {
    request: { method: json ? 'POST' : 'GET', url: new URL(path, 'https://api.openai.com').href, json },
    response: { status: 200, headers: {}, frames, delays: null, end: 'complete', ...more },
  }
}

const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')
const chat = { model: 'm', messages: [{ role: 'user', content: 'Hi' }] }
const image = (b64_json, more?) => exchange('/v1/images/generations', {}, { data: [{ b64_json }] }, more)

/** Runs that give this answer. All else that differs between two recordings follows from `n`. */
const RUNS = {
  'an image': (answer) => [image(answer)],
  speech: (answer) => [exchange('/v1/audio/speech', {}, `\0\0\0\xff${answer}`)],
  'a stream with no content type': (text, n) => [exchange('/v1/completions', {}, events({ id: n }, { text }))],
  'a chat at an unknown address': (text, id) => [exchange('https://llm.example/ask', chat, { id, text })],
  'a batch': (text, n) => [
    exchange('/v1/batches', {}, { id: `batch_${n}`, created_at: n }),
    ...Array.from({ length: n }, () => exchange(`/v1/batches/batch_${n}`, undefined, { status: 'in_progress' })),
    exchange(`/v1/batches/batch_${n}`, undefined, { status: 'completed', output_file_id: `file-${n}` }),
    exchange(`/v1/files/file-${n}/content`, undefined, `{"id":"a${n}"}\n{"id":"b${n}","text":"${text}"}\n`),
  ],
  "an assistant's run": (text, n) => [
    exchange(`/v1/threads/thread_${n}/runs`, {}, { id: `run_${n}`, thread_id: `thread_${n}` }),
    exchange(`/v1/threads/thread_${n}/messages`, undefined, { data: [{ text }] }),
  ],
}

test.each(Object.keys(RUNS))('%s is one call, and another answer is its only change', async (name) => {
  const reportWith = (answer, n) => reportOf(RUNS[name](answer, n))
  const report = await reportWith('Six', 1)
  expect(report).toMatchObject({ status: 'completed', turns: 1, totals: { model_calls: 1 } })
  expect(report.actions).toMatchObject([{ kind: 'model_call', understood: false }])
  expect(brokenInvariants(report)).toEqual([])
  expect(diffReports(report, await reportWith('Six', 3))).toEqual([])
  expect(diffReports(report, await reportWith('Ten', 3))).toMatchObject([
    { summary: expect.stringContaining('(not understood): answer changed') },
  ])
})

test('calls that stand as turns are counted and priced once', async () => {
  const embed = exchange('/v1/embeddings', { model: 'text-embedding-3-small' }, { usage: { prompt_tokens: 900 } })
  const report = await reportOf([embed, embed])
  expect(report.totals).toMatchObject({ model_calls: 2, usage: { input_tokens: 1800 } })
  expect(await costsOf([report])).toHaveLength(2)
})

test.each([
  [[image('', { status: 500 })], 'model_error', 0],
  [[image('', { status: 500 }), image('A')], 'completed', 1],
  [[exchange('/page', undefined, {}), image('', { status: 0, frames: [], end: 'open' })], 'cancelled', 0],
  [[exchange('/v1/messages/count_tokens', chat, {})], 'completed', 0],
  [[exchange('https://shop.example/v1/batches', { size: 3 }, {})], 'completed', 0],
])('a run without a conversation ends as its calls did (%#)', async (exchanges, status, turns) => {
  const report = await reportOf(exchanges)
  expect([report.status, report.turns, brokenInvariants(report)]).toEqual([status, turns, []])
})
