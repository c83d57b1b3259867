// The two servers behind a scope's ports: the proxy that base-URL variables lead to, and the relay for Node children.

import type { IncomingMessage, Server, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { learnFromRequest } from '../../cassette/credentials.ts'
import { RespoolError } from '../../core/errors.ts'
import { type Call, withHeaders } from '../../engine/call.ts'
import { LINK_PATH } from '../channel/mcp/link.ts'
import { serveUpgrades } from '../channel/upgrades.ts'
import { headersWithout, parseHttpUrl } from '../http/message.ts'
import { answering, forwardedHeaders, readCall, sendError, sendResponse, whyRejected } from '../proxy/messages.ts'
import { type ProxySettings, patientServer, serveProxy, takeBridge } from '../proxy/server.ts'
import { sendUpstream } from '../proxy/upstream.ts'
import { refuse, type Scope, scopeBehind, sentOf, sessionBehind } from '../scope.ts'
import { DECLINED_HEADER, type Environment, MODEL_HEADER, REFUSED_PATH, URL_HEADER } from './link.ts'

/** A port's scope. The port outlives it, so it is held weakly. */
type Owner = Pick<WeakRef<Scope>, 'deref'>

/** Whatever is sent to a base URL or an intercepted host is for a model's vendor. */
export function childProxyServer(
  owner: Owner,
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
  const session = sessionOfOwner(owner)
  return serveProxy(patientServer(), { ...settings, sendsUnrecorded, scope, session, recorded: undefined }, port)
}

/** Takes a request as the child's client made it, with the real URL in a header. The child follows any redirect. */
export function relayServer(owner: Owner, env: Environment, port: number): Server {
  const session = sessionOfOwner(owner)
  const answer = async (call: Call, incoming: IncomingMessage) =>
    takes(alive(owner), call, MODEL_HEADER in incoming.headers)
      ? alive(owner).handle(call, (signal, headers) => sendUpstream(withHeaders(call, headers), env, signal))
      : new Response(null, { headers: { [DECLINED_HEADER]: '1' } })

  const refused = (error: RespoolError) => owner.deref()?.refused?.(error)

  const server = patientServer()
  serveUpgrades(server, (incoming) => {
    const url = relayedUrl(incoming, port)
    if (!(url instanceof URL)) return url[0]
    const headers = relayedHeaders(incoming)
    if (incoming.headers.origin) headers.set('origin', incoming.headers.origin)
    return { url, headers, answer: (call) => answer(call, incoming), refused }
  })
  return server.on('request', async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    if (incoming.url === LINK_PATH && !whyRejected(incoming, port))
      return takeBridge(session(), incoming, outgoing, env)
    const url = relayedUrl(incoming, port)
    if (!(url instanceof URL)) return sendError(outgoing, ...url)

    await answering(outgoing, refused, async (gone) => {
      const scope = alive(owner)
      if (incoming.url === REFUSED_PATH) {
        refuse([scope], await text(incoming))
        return void outgoing.end()
      }
      const call = await readCall(incoming, url, relayedHeaders(incoming), gone)
      await sendResponse(await answer(call, incoming), outgoing, gone)
    })
  })
}

/** The URL that the child's client asked for, or why the request is rejected. */
function relayedUrl({ url, headers }: IncomingMessage, port: number): URL | [status: number, reason: string] {
  // A web page cannot send our header across origins, and the check of the host stops any other.
  const rejection = whyRejected({ url, headers: { host: headers.host } }, port)
  return rejection ?? parseHttpUrl(`${headers[URL_HEADER]}`) ?? [400, 'this port is for child processes.']
}

const relayedHeaders = (incoming: IncomingMessage) =>
  headersWithout(forwardedHeaders(incoming), (name) => name === URL_HEADER || name === MODEL_HEADER)

/** A cassette takes a child's requests for a model, and `capture` overrides that. The guard has a narrower rule. */
function takes(scope: Scope, call: Call, isForModel: boolean): boolean {
  const session = sessionBehind(scope)
  return session
    ? (session.capture?.(call.url) ?? isForModel)
    : scopeBehind(scope)?.captures(call.url, sentOf(call)) === true
}

const sessionOfOwner = (owner: Owner) => () => {
  const scope = owner.deref()
  return scope && sessionBehind(scope)
}

function alive(owner: Owner): Scope {
  const scope = owner.deref()
  if (scope) return scope
  throw new RespoolError('usage', "This process's cassette is closed, so this call was neither replayed nor sent.")
}
