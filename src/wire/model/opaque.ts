const OPAQUE_KEY = /^(?:(?:thought_?)?signature|encrypted_\w+|redactedContent)$/i

/** Whether a member holds a signed or encrypted blob, which means nothing once a byte of it changes. */
export function isOpaque(key: string, value: string): boolean {
  return OPAQUE_KEY.test(key) && !/\s/.test(value)
}
