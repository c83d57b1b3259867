// The traffic that every contestant records and replays: OpenAI chat streams with real-sized envelopes.

export const WORKLOADS = {
  small: { turns: 3, events: 50, systemBytes: 300, tools: 2, resultBytes: 200 },
  agent: { turns: 50, events: 300, systemBytes: 10_000, tools: 20, resultBytes: 2000 },
  test: { turns: 7, events: 100, systemBytes: 4000, tools: 8, resultBytes: 1000 },
  long: { turns: 1, events: 20_000, systemBytes: 300, tools: 0, resultBytes: 0 },
}

const WORDS = `the a of to and in is it that for with this file test function return value error should we can read
write change first then because module import export const string number result request `.split(/\s+/)

function random(seed) {
  let state = seed
  return (below) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0
    return (state >>> 8) % below
  }
}

/** `{ system, tools, turns }`, where a turn has the model's text deltas, its call, and the call's result. */
export function conversation({ turns, events, systemBytes, tools, resultBytes }, seed = 1) {
  const next = random(seed)
  const word = () => WORDS[next(WORDS.length - 1)]
  const prose = (bytes, line = (text) => `${text}.`) => {
    let text = ''
    while (text.length < bytes) text += `${line(Array.from({ length: 4 + next(9) }, word).join(' '))}\n`
    return text
  }
  const id = () => Array.from({ length: 24 }, () => next(36).toString(36)).join('')
  const property = (type) => ({ type, description: prose(40).trim() })
  return {
    system: prose(systemBytes),
    tools: Array.from({ length: tools }, (_, i) => ({
      type: 'function',
      function: {
        name: `tool_${i}`,
        description: prose(150).trim(),
        parameters: {
          type: 'object',
          properties: { path: property('string'), limit: property('integer'), force: property('boolean') },
          required: ['path'],
        },
      },
    })),
    turns: Array.from({ length: turns }, (_, i) => {
      const pieces = i < turns - 1 ? ['{"', 'path', '":"', 'src', `/${word()}`, `${i}`, '.ts', '"}'] : []
      return {
        id: id(),
        deltas: Array.from({ length: events - 4 - (pieces.length && pieces.length + 1) }, () =>
          next(20) ? ` ${word()}` : '.\n',
        ),
        call: pieces.length > 0 ? { id: `call_${id()}`, name: `tool_${next(tools)}`, pieces } : undefined,
        result: prose(resultBytes, (text) => `  const ${word()} = call("${text}")`),
      }
    }),
  }
}

/** The body of each request, as an agent builds them. */
export function requestsOf({ system, tools, turns }) {
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: 'Fix the failing test.' },
  ]
  return turns.map(({ deltas, call, result }) => {
    const body = {
      model: 'gpt-5',
      messages: [...messages],
      ...(tools.length > 0 && { tools }),
      stream: true,
      stream_options: { include_usage: true },
    }
    if (call) {
      const tool_calls = [
        { id: call.id, type: 'function', function: { name: call.name, arguments: call.pieces.join('') } },
      ]
      messages.push(
        { role: 'assistant', content: deltas.join(''), tool_calls },
        { role: 'tool', tool_call_id: call.id, content: result },
      )
    }
    return body
  })
}

/** The events of one turn's reply. */
export function eventsOf({ id, deltas, call }) {
  const next = random(deltas.length)
  const event = (choices, usage = null) => {
    const envelope = {
      id: `chatcmpl-${id}`,
      object: 'chat.completion.chunk',
      created: 1767225600,
      model: 'gpt-5-2025-08-07',
    }
    const obfuscation = Array.from({ length: 1 + next(12) }, () => next(36).toString(36)).join('')
    return `data: ${JSON.stringify({ ...envelope, service_tier: 'default', system_fingerprint: 'fp_560af6e559', choices, usage, obfuscation })}\n\n`
  }
  const delta = (content, finish_reason = null) => event([{ index: 0, delta: content, logprobs: null, finish_reason }])
  const opening = call && { index: 0, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }
  return [
    delta({ role: 'assistant', content: '', refusal: null }),
    ...deltas.map((content) => delta({ content })),
    ...(call ? [opening, ...call.pieces.map((piece) => ({ index: 0, function: { arguments: piece } }))] : []).map(
      (it) => delta({ tool_calls: [it] }),
    ),
    delta({}, call ? 'tool_calls' : 'stop'),
    event([], { prompt_tokens: 4000, completion_tokens: deltas.length, total_tokens: 4000 + deltas.length }),
    'data: [DONE]\n\n',
  ]
}
