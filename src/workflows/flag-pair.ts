import { RespoolError } from '../core/errors.ts'

/** The two halves of a flag's `name=value`. */
export function pairIn(text: string, flag: string, what: string): [name: string, value: string] {
  const at = text.indexOf('=')
  if (at > 0 && at < text.length - 1) return [text.slice(0, at), text.slice(at + 1)]
  throw new RespoolError('usage', `${flag} takes name=${what}, with neither empty, and got ${JSON.stringify(text)}.`)
}
