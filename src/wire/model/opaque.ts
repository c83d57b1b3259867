const OPAQUE_KEY = /^(?:(?:thought_?)?signature|encrypted_\w+|redactedContent)$/i
const ISSUED_KEY = /^id$|_id$|[a-z]Id$|^created(?:_at)?$/

/** Whether a member holds a signed or encrypted blob, which means nothing once a byte of it changes. */
export function isOpaque(key: string, value: string): boolean {
  return OPAQUE_KEY.test(key) && !/\s/.test(value)
}

/** Whether the server makes up a member's value anew for every reply: an id, a timestamp or a blob. */
export function isServerIssued(key: string, siblingType: unknown): boolean {
  const encrypted = key === 'data' && (siblingType === 'redacted_thinking' || siblingType === 'reasoning.encrypted')
  return encrypted || ISSUED_KEY.test(key) || OPAQUE_KEY.test(key)
}
