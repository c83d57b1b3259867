import type { Exchange, RecordedRequest } from '../../cassette/log.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { bodyAsText, safeJson } from './format.ts'

/** `{ exchanges }`, a piece at a time: with every request whole, a long run is more text than one string can hold. */
export function* exchangesJson(exchanges: readonly Exchange[]): Generator<string> {
  const [opening, closing] = ['{\n  "exchanges": [', '\n  ]\n}']
  yield opening
  for (const [i, exchange] of exchanges.entries()) {
    // Wrapped and unwrapped again, so that it comes out indented for its place.
    const text = safeJson({ exchanges: [exchangeData(exchange)] }).slice(opening.length, -closing.length)
    yield i > 0 ? `,${text}` : text
  }
  yield `${closing}\n`
}

function exchangeData({ request, response }: Exchange) {
  const wire = wireOf(request)
  const outcome = wire ? outcomeOf(wire, response) : null
  return {
    request: { method: request.method, url: request.url, ...requestBody(request) },
    response: { status: response.status, headers: response.headers, ...body(response.frames) },
    completion: outcome instanceof ProviderError ? null : outcome,
  }
}

const requestBody = ({ json = null, bytes }: RecordedRequest) => ({ body: json, ...(bytes && body([bytes])) })

function body(parts: Uint8Array[]) {
  const bytes = Buffer.concat(parts)
  const text = bodyAsText(bytes)
  return text === undefined ? { body_base64: bytes.toString('base64') } : { body: text }
}
