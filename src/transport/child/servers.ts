// The two servers behind a scope's ports: the proxy that base-URL variables lead to, and the relay for Node children.
import type { IncomingMessage, Server, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { learnFromRequest } from '../../cassette/credentials.ts'
import { RespoolError } from '../../core/errors.ts'
import { type Call, withHeaders } from '../../engine/call.ts'
import { lazyHeaders, parseHttpUrl, readBody, withoutEmptyBody } from '../http/message.ts'
import { breakOff, forwardedHeaders, sendError, sendResponse, whyRejected } from '../proxy/messages.ts'
import { type ProxySettings, patientServer, serveProxy } from '../proxy/server.ts'
import { sendUpstream } from '../proxy/upstream.ts'
import { refuse, type Scope, scopeBehind, sentOf, sessionBehind } from '../scope.ts'
import { DECLINED_HEADER, type Environment, MODEL_HEADER, REFUSED_PATH, URL_HEADER } from './link.ts'

/** Whatever is sent to a base URL or an intercepted host is for a model's vendor. */
export function childProxyServer(
  owner: WeakRef<Scope>,
  settings: Pick<ProxySettings, 'routes' | 'https' | 'env'>,
  port: number,
): Server {
  const scope: Scope = {
    goesLive: false,
    captures: () => true,
    refused: (error) => owner.deref()?.refused?.(error),
    handle: (call, upstream) =>
      takes(alive(owner), call, true) ? alive(owner).handle(call, upstream) : upstream(call.signal as AbortSignal),
  }
  const sendsUnrecorded = ({ href }: URL) => {
    const secrets = sessionBehind(alive(owner))?.secrets
    if (secrets) learnFromRequest(secrets, { method: 'GET', url: href }, [])
  }
  return serveProxy(patientServer(), { ...settings, sendsUnrecorded, scope, recorded: undefined }, port)
}

/** Takes a request as the child's client made it, with the real URL in a header. The child follows any redirect. */
export function relayServer(owner: WeakRef<Scope>, env: Environment, port: number): Server {
  return patientServer().on('request', async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    const url = parseHttpUrl(`${incoming.headers[URL_HEADER]}`)
    // A web page cannot send that header across origins, and the check of the host stops any other.
    const rejection = whyRejected({ url: incoming.url, headers: { host: incoming.headers.host } }, port)
    if (rejection || !url) return sendError(outgoing, ...(rejection ?? [400, 'this port is for child processes.']))

    const gone = new AbortController()
    outgoing.once('close', () => outgoing.writableEnded || gone.abort())
    try {
      const scope = alive(owner)
      if (incoming.url === REFUSED_PATH) {
        refuse([scope], await text(incoming))
        return void outgoing.end()
      }
      const call = await relayedCall(incoming, url, gone.signal)
      const response = takes(scope, call, MODEL_HEADER in incoming.headers)
        ? await scope.handle(call, (signal, headers) => sendUpstream(withHeaders(call, headers), env, signal))
        : new Response(null, { headers: { [DECLINED_HEADER]: '1' } })
      await sendResponse(response, outgoing, gone.signal)
    } catch (error) {
      if (error instanceof RespoolError) owner.deref()?.refused?.(error)
      if (error instanceof RespoolError && !outgoing.headersSent) sendError(outgoing, 400, error.message)
      else breakOff(outgoing)
      gone.abort()
    }
  })
}

async function relayedCall(incoming: IncomingMessage, url: URL, signal: AbortSignal): Promise<Call> {
  const headers = forwardedHeaders(incoming)
  for (const name of [URL_HEADER, MODEL_HEADER]) headers.delete(name)
  const body = await readBody(incoming.iterator({ destroyOnReturn: false }), url).finally(() => incoming.resume())
  return withoutEmptyBody({
    method: incoming.method ?? 'GET',
    url,
    headers: lazyHeaders(headers),
    body,
    signal,
    viaProxy: true,
  })
}

/** A cassette takes a child's requests for a model, and `capture` overrides that. The guard has a narrower rule. */
function takes(scope: Scope, call: Call, isForModel: boolean): boolean {
  const session = sessionBehind(scope)
  return session
    ? (session.capture?.(call.url) ?? isForModel)
    : scopeBehind(scope)?.captures(call.url, sentOf(call)) === true
}

function alive(owner: WeakRef<Scope>): Scope {
  const scope = owner.deref()
  if (scope) return scope
  throw new RespoolError('usage', "This process's cassette is closed, so this call was neither replayed nor sent.")
}
