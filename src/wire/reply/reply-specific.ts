// Tells what belongs to one reply from the envelope that every reply of a provider repeats:
//
//   {"id":"c-81","object":"chat.completion.chunk","model":"gpt-5","choices":[{"index":0,"delta":{"content":"Hi"}}]}
//         ^^^^^^                                                                                           ^^^^
//
// It is a guess by the members' names. A wrong one makes a cassette longer, and never changes what it holds.

/** Parts of the request that the Responses API says back in each reply. */
const ECHOES = /^(?:tools|instructions|format|prompt|metadata)$/
/** Whatever is inside these, the model chose. */
const ARGUMENTS = /^(?:args|arguments|input)$/
const SAID = /^(?:text|content|delta|thinking|reasoning|reasoning_content|refusal|partial_json|name|response|data|p)$/
const ISSUED =
  /^(?:id|created|updated|obfuscation)$|(?:_id|Id|_at|Time|Ms|Latency|_number|_duration)$|[tT]oken|[cC]ount|[sS]ignature|encrypted/

/** `keys` lead to `literal`, which is a JSON string or number as it is written. */
export function isReplySpecific(keys: string[], literal: string): boolean {
  if (literal === '""' || literal === '0' || keys.some((key) => ECHOES.test(key))) return false
  const key = keys.at(-1) ?? ''
  return SAID.test(key) || ISSUED.test(key) || literal.includes(' ') || keys.some((it) => ARGUMENTS.test(it))
}
