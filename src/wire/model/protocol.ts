// The parts of a model call that belong to the protocol, and not to the conversation.

const ROLES = /^(?:user|assistant|system|developer|tool|model|function)$/
const TYPES = [
  /[_.]/,
  /^(?:text|message|function|thinking|reasoning|thought|image|document|refusal|error|ping|finish|custom|tool)$/i,
  /^(?:ephemeral|enabled|auto|any|none|response|list|embedding|base64|url|json)$/i,
  /^(?:object|string|number|integer|boolean|array|null)$/i,
  /^(?:text|reasoning|tool|stream|response|message|content|citation|error)(?:-[a-z]+){1,2}$/i,
]
const VOCABULARY: [key: RegExp, ...values: RegExp[]][] = [
  [/^role$/, ROLES],
  [/^(?:type|event_type|object|tool_choice|phase)$/, ...TYPES],
  [/^(?:finish|stop|done)_?reason$|^service_tier$|^unified$/i, /^/],
  [/^status$/, /^(?:completed|in_progress|incomplete|requires_action|failed|success|error)$/],
]

/** Whether a member holds one of the protocol's own words, as `"role": "user"` does. */
export function isProtocolValue(key: string, value: string): boolean {
  return (
    value.length <= 64 && VOCABULARY.some(([keys, ...values]) => keys.test(key) && values.some((it) => it.test(value)))
  )
}

/** Request headers that change what a model does, or which model does it. */
const STEERING_HEADERS = [
  /^(?:(?:x-)?anthropic-beta|anthropic-version|openai-beta|azureml-model-deployment|extra-parameters)$/,
  /^(?:x-amzn-bedrock-(?:guardrail\w+|trace|service-tier)|ai-(?:language-)?model-id|ai-language-model-streaming)$/,
]

/** Those headers of a request, with each list sorted. A flag that only says how the client logged in is left out. */
export function steeringHeaders(headers: Iterable<[string, string]>): Record<string, string> {
  const kept = [...headers].flatMap(([name, value]) => {
    if (!STEERING_HEADERS.some((it) => it.test(name))) return []
    const items = value.split(/\s*,\s*/).filter((item) => item !== '' && !item.startsWith('oauth-'))
    return items.length > 0 ? [[name, [...new Set(items)].sort().join(',')]] : []
  })
  return Object.fromEntries(kept)
}
