import { learnFromRequest } from '../cassette/credentials.ts'
import { decodedHeaders, keptHeaders } from '../cassette/headers.ts'
import type { Exchange, Recording } from '../cassette/log.ts'
import { redact } from '../cassette/redact.ts'
import { readRequestBody, SharedParts } from '../cassette/request-body.ts'
import { Bindings } from '../values/bindings.ts'
import type { RunValues } from '../values/run-values.ts'
import { credentialsInHeaders } from '../values/secrets/credentials.ts'
import { splitBody } from '../wire/framing/body-splitter.ts'
import { wireOf } from '../wire/registry.ts'
import type { Traffic } from './traffic.ts'

/** Splits foreign traffic into frames and redacts it. It gets no timing and no variables, which its recorder did not keep. */
export function recordingOf(traffic: Traffic[], run: RunValues): Recording {
  const { secrets } = run
  const parts = new SharedParts()
  const exchanges = traffic.map((entry): Exchange => {
    const body = readRequestBody(entry.requestBody, () => new Headers())
    if (body.json !== undefined) body.json = parts.share(body.json, () => {})
    const request = { method: entry.method, url: entry.url, ...body }
    learnFromRequest(secrets, request, entry.requestHeaders)
    secrets.learn(credentialsInHeaders(entry.responseHeaders))
    const headers = keptHeaders(request, decodedHeaders(entry.responseHeaders, entry.responseBody.length > 0))
    const frames = splitBody(headers['content-type'], entry.responseBody, wireOf(request) !== undefined)
    return { request, response: { status: entry.status, headers, frames, delays: null, end: 'complete', unread: true } }
  })
  return redact(exchanges, new Bindings(run))
}
