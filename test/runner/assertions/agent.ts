// An agent on Anthropic's SDK, and `expect` with the matchers.
import Anthropic from '@anthropic-ai/sdk'
import { expect } from 'vitest'
import { withScript } from '../../../src/index.ts'
import { runMatchers } from '../../../src/runner/assertions/matchers.ts'
import { trap } from '../../support/trap.ts'

expect.extend(runMatchers)

export const calling = (name, args = {}, more = {}) => ({ toolCalls: [{ name, arguments: args }], ...more })

const toolNamed = (name) => ({ name, description: `Does ${name}.`, input_schema: { type: 'object', properties: {} } })

/** `edit` may change each request before it is sent. Its changes to `messages` last. */
export async function agent(baseURL, { prompt = 'Refund order 7.', model = 'claude-haiku-4-5', edit } = {}) {
  const client = new Anthropic({ baseURL, apiKey: 'dummy', maxRetries: 0 })
  const messages = [{ role: 'user', content: prompt }]
  for (let turn = 1; ; turn++) {
    const tools = ['find_order', 'refund'].map(toolNamed)
    const request = { model, max_tokens: 100, system: 'You work at a shop.', tools, messages }
    await edit?.(request, turn, client)
    const { content } = await client.messages.stream(request).finalMessage()
    const calls = content.filter(({ type }) => type === 'tool_use')
    if (calls.length === 0) return
    const results = calls.map(({ id, name }) => ({ type: 'tool_result', tool_use_id: id, content: `${name} worked` }))
    messages.push({ role: 'assistant', content }, { role: 'user', content: results })
  }
}

/** What `withScript` gave, once `use` has run against the script with a base URL. */
export async function scripted(script, use = (url) => agent(url)) {
  const { url } = await trap()
  return withScript(script, async (run) => {
    await use(url, run)
    return run
  })
}
