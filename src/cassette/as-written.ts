import { unescaper } from '../scrub/placeholders.ts'
import { Secrets } from '../scrub/secrets.ts'
import { requestRewriter, rewriteResponse } from './capture.ts'
import type { Exchange, Recording } from './exchange.ts'

/**
 * A recording's exchanges for people and Reports. Placeholders stay, and text that only looks like one
 * loses the escape that tells them apart in the file.
 */
export function exchangesAsWritten({ exchanges, variables }: Pick<Recording, 'exchanges' | 'variables'>): Exchange[] {
  if (exchanges.every((exchange) => exchange.verbatim)) return exchanges
  const find = unescaper((name) => Object.hasOwn(variables, name))
  const rewriteRequest = requestRewriter(find, new Secrets())
  return exchanges.map((exchange) => {
    const escapes = !exchange.verbatim && Buffer.concat(exchange.response.frames).includes('{{!')
    const response = escapes ? rewriteResponse(exchange, find) : exchange.response
    return { ...exchange, request: rewriteRequest(exchange.request), response }
  })
}
