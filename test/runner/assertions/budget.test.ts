import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { httpProvider, runAgent } from '../../../src/index.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'
import { agent, calling, scripted } from './agent.ts'

const usage = { prompt_tokens: 10_000, cache_read_tokens: 4000, completion_tokens: 500 }
const SCRIPT = [calling('refund', {}, { usage }), { text: 'Done.', usage }]

test('each limit holds up to its own value, and a failure shows what was used', async () => {
  const run = await scripted(SCRIPT)
  // Each call has 6,000 tokens at $1 a million, 4,000 at $0.10 and 500 at $5.
  await expect(run).toStayWithin({ calls: 2, tokens: 21_000, usd: 0.0178 })
  for (const budget of [{ calls: 1 }, { tokens: 20_999 }, { usd: 0.0177 }]) await expect(run).not.toStayWithin(budget)
  expect(await failureOf(expect(run).toStayWithin({ calls: 2, tokens: 20_000, usd: 0.01 }))).toMatchInlineSnapshot(`
    "The run went over its budget:
      ✓ calls   2, within the limit of 2
      ✗ tokens  21,000, over the limit of 20,000
      ✗ usd     $0.018, over the limit of $0.010

    It used:
      claude-haiku-4-5: 2 calls, 20,000 tokens in (8,000 from the cache), 1,000 out, $0.018"
  `)
})

test('every conversation and embedding counts, and a call that failed does not', async () => {
  const embedding = Response.json({ model: 'text-embedding-3-small', data: [], usage: { prompt_tokens: 7 } })
  const replies = [{ error: { status: 400, message: 'No.' } }, { text: 'A', usage }, { text: 'B', usage }, embedding]
  await stubbed().record(replies, async ({ cassette, provider, post }) => {
    for (const prompt of ['Zero', 'One', 'Two']) await runAgent({ provider: provider(), prompt })
    await (await post({ model: 'text-embedding-3-small', input: 'a' }, 'https://api.example/v1/embeddings')).text()
    expect((await cassette.report()).totals.model_calls).toBe(3)
    await expect(cassette).toStayWithin({ calls: 3, tokens: 21_007 })
    for (const budget of [{ calls: 2 }, { tokens: 21_006 }]) await expect(cassette).not.toStayWithin(budget)
  })
})

test('a model that only the request names has its price', async () => {
  const model = 'us.anthropic.claude-haiku-4-5-20251001-v1:0'
  const run = await scripted([{ text: 'Hi.', usage }], (baseUrl) =>
    runAgent({ provider: httpProvider({ wire: 'bedrock-converse', baseUrl, model, apiKey: 'dummy' }), prompt: 'Hi' }),
  )
  await expect(run).toStayWithin({ usd: 0.011 })
  await expect(run).not.toStayWithin({ usd: 0.008 })
})

test('an unknown price fails, under .not too', async () => {
  const run = await scripted(SCRIPT, (url) => agent(url, { model: 'our-own-7b' }))
  await expect(run).toStayWithin({ tokens: 21_000 })
  for (const assertion of [expect(run), expect(run).not]) {
    expect(await failureOf(assertion.toStayWithin({ usd: 100 }))).toContain('there is no price for our-own-7b')
  }
})

test('unknown tokens fail, and so do those that accept has left stale', async () => {
  const { record, replay, path } = stubbed()
  const play =
    (reason) =>
    async ({ cassette, provider }) => {
      await runAgent({ provider: provider({ stream: false }), prompt: 'Hi' })
      await expect(cassette).toStayWithin({ calls: 1 })
      expect(await failureOf(expect(cassette).toStayWithin({ tokens: 1e6 }))).toContain(reason)
    }
  const reply = { model: 'gpt-5', choices: [{ message: { role: 'assistant', content: 'Hi.' }, finish_reason: 'stop' }] }
  await record([Response.json(reply)], play('no usage came with 1 call to gpt-5'))
  writeFileSync(path, readFileSync(path, 'utf8').replace(/^( *)request:/m, '$1accepted: true\n$&'))
  await replay(play('the token counts are stale'))
})

test('a budget that limits nothing is refused', async () => {
  const run = await scripted(SCRIPT)
  expect(await failureOf(expect(run).toStayWithin({}))).toContain('at least one of')
  expect(await failureOf(expect(run).toStayWithin({ dollars: 1 }))).toContain('unknown option "dollars"')
  expect(await failureOf(expect(run).toStayWithin({ usd: Number.NaN }))).toContain('a number from 0')
})
