import { lineAt } from '../core/files.ts'
import { winners } from '../scrub/edits.ts'
import { jsonRewriter } from '../scrub/rewrite.ts'
import type { Secrets } from '../scrub/secrets.ts'
import { requestRewriter, rewriteOutcome, rewriteResponse } from './capture.ts'
import type { Exchange, Recording, ToolRecord } from './exchange.ts'

/** The first entry that holds a value now known to be secret, or one that looks like a key, even across fragments. */
export function firstWithSecret(
  { exchanges, tools }: Pick<Recording, 'exchanges' | 'tools'>,
  secrets: Secrets,
): Exchange | ToolRecord | undefined {
  const scrubRequest = requestRewriter(secrets.find, secrets)
  const scrubJson = jsonRewriter(secrets.find)
  const inExchange = (exchange: Exchange) => {
    const { request, response } = exchange
    const { url, json, bytes } = scrubRequest(request)
    return (
      url !== request.url ||
      json !== request.json ||
      bytes !== request.bytes ||
      Object.values(response.headers).some((value) => secrets.scrubUrl(value) !== value) ||
      rewriteResponse(exchange, secrets.find).frames.some((frame, i) => frame !== response.frames[i])
    )
  }
  const inTool = (record: ToolRecord) => {
    const { result, error } = rewriteOutcome(record, secrets.find)
    return scrubJson(record.args) !== record.args || result !== record.result || error !== record.error
  }
  return exchanges.find(inExchange) ?? tools.find(inTool)
}

/** Lines that may hold a signed blob, in which a key's prefix can stand by chance. `firstWithSecret` reads those. */
const MAY_BE_OPAQUE = /¶|^\s*[\d-]+ \d+ |^\s*[\w+/=-]{72,}\s*$|signature|encrypted|redacted|\bdata\b/i

/** The first line of a cassette's text with a secret on it. This sees what reading skips: comments, and unknown keys. */
export function lineWithSecret(text: string, secrets: Secrets): number | undefined {
  const lineAround = (at: number) => /.*/.exec(text.slice(text.lastIndexOf('\n', at) + 1))?.[0] ?? ''
  const found = winners(secrets.find(text, 'text')).find(({ start }) => !MAY_BE_OPAQUE.test(lineAround(start)))
  return found && lineAt(text, found.start)
}
