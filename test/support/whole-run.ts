import { writeCassette } from '../../src/cassette/file.ts'

function http(method, path, json, reply = {}) {
  const [headers, frames] = [{ 'content-type': 'application/json' }, [Buffer.from(JSON.stringify(reply))]]
  return {
    request: { method, url: `https://api.test${path}`, json },
    response: { status: 200, headers, frames, delays: null, end: 'complete' },
  }
}

const usage = { input_tokens: 1000, output_tokens: 100 }
const response = (output, status = 'completed') => ({
  id: 'r1',
  object: 'response',
  model: 'gpt-4o',
  status,
  output,
  usage,
})
const post = (agent, input, ...reply) =>
  http('POST', '/v1/responses', { model: 'gpt-4o', ...agent, input }, response(...reply))
const agentWith = (instructions, name) => ({ instructions, tools: [{ type: 'function', name, parameters: {} }] })
const user = (content) => ({ role: 'user', content })
const says = (text) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] })
const calls = (name) => ({ type: 'function_call', call_id: `call_${name}`, name, arguments: '{}' })

/**
 * Writes a run with a title, a handoff, a summary, a reply that is polled for and holds an image and a search,
 * a model call that no wire reads, and a request. With `changed`, the title and the last four differ.
 */
export function writeWholeRun(path, { changed = false } = {}) {
  const [router, painter] = [agentWith('Route.', 'transfer_to_painter'), agentWith('Paint.', 'look')]
  const prompt = user('Paint me a barn owl')
  const looked = [prompt, calls('look'), { type: 'function_call_output', call_id: 'call_look', output: 'A white face' }]
  const answer = [
    { type: 'web_search_call', status: 'completed', action: { type: 'search', query: changed ? 'larks' : 'owls' } },
    { type: 'image_generation_call', status: 'completed', result: changed ? 'bGFyaw==' : 'b3ds' },
    says('Here it is.'),
  ]
  const entries = [
    post({}, [user('Name this chat: Paint me a barn owl')], [says(changed ? 'Owl picture' : 'Barn owl')]),
    post(router, [prompt], [calls('transfer_to_painter')]),
    post(painter, [prompt], [calls('look')]),
    post(painter, [...looked, user('Sum it up')], [says('The owl has been looked at.')]),
    post({ ...painter, background: true }, [user('So far: The owl has been looked at.')], [], 'queued'),
    http('GET', '/v1/responses/r1', undefined, response(answer)),
    http('POST', '/v1/completions', { model: 'old' }, { choices: [{ text: changed ? 'No' : 'Yes' }] }),
    changed ? http('DELETE', '/users') : http('GET', '/logs'),
  ]
  writeCassette(path, { entries, variables: {} })
}
