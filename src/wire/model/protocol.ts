// The parts of a model call that belong to the protocol, and not to the conversation.

const ROLES = /^(?:user|assistant|system|developer|tool|model|function)$/
const TYPES = new RegExp(
  `[_.]|^(?:${`text message function thinking reasoning image document refusal error ping custom ephemeral enabled auto any
    tool none response list embedding base64 url object string number integer boolean array null finish json thought
    (?:text|reasoning|tool|stream|response|message|content|citation|error)(?:-[a-z]+){1,2}`.replace(/\s+/g, '|')})$`,
  'i',
)
const VOCABULARY: [key: RegExp, values: RegExp][] = [
  [/^role$/, ROLES],
  [/^(?:type|event_type|object|tool_choice|phase)$/, TYPES],
  [/^(?:finish|stop|done)_?reason$|^service_tier$|^unified$/i, /^/],
  [/^status$/, /^(?:completed|in_progress|incomplete|requires_action|failed|success|error)$/],
]

/** Whether a member holds one of the protocol's own words, as `"role": "user"` does. */
export function isProtocolValue(key: string, value: string): boolean {
  return value.length <= 64 && VOCABULARY.some(([keys, values]) => keys.test(key) && values.test(value))
}

/** Request headers that change what a model does, or which model does it. */
const STEERING_HEADER = new RegExp(
  `^(?:${`(?:x-)?anthropic-beta anthropic-version openai-beta x-amzn-bedrock-(?:guardrail\\w+|trace|service-tier)
    azureml-model-deployment extra-parameters ai-(?:language-)?model-id ai-language-model-streaming`.replace(
    /\s+/g,
    '|',
  )})$`,
)

/** Those headers of a request, with each list sorted. A flag that only says how the client logged in is left out. */
export function steeringHeaders(headers: Iterable<[string, string]>): Record<string, string> {
  const kept = [...headers].flatMap(([name, value]) => {
    if (!STEERING_HEADER.test(name)) return []
    const items = value.split(/\s*,\s*/).filter((item) => item !== '' && !item.startsWith('oauth-'))
    return items.length > 0 ? [[name, [...new Set(items)].sort().join(',')]] : []
  })
  return Object.fromEntries(kept)
}
