// The child's side. bin/preload.cjs runs this in a Node child or a worker, before the program's own code.
// The parent becomes the scope for requests outside any other, so a cassette that the child opens still comes first.
import { getEnvironmentData, isMainThread, setEnvironmentData } from 'node:worker_threads'
import type { RespoolError } from '../../core/errors.ts'
import type { Call, Handle } from '../../engine/call.ts'
import { isLoopback } from '../../engine/match/route.ts'
import { isSentToMcpServer } from '../../wire/mcp/traffic.ts'
import { isModelTraffic, type Sent } from '../../wire/model-traffic.ts'
import { headersWithout } from '../http/message.ts'
import { patchProcess } from '../install.ts'
import { Routes } from '../proxy/routes.ts'
import { interception, type Scope, sentOf } from '../scope.ts'
import {
  DECLINED_HEADER,
  LINK,
  type Link,
  MODEL_HEADER,
  preloadPath,
  REFUSED_PATH,
  type ReceivedLink,
  takeLink,
  URL_HEADER,
} from './link.ts'

class ParentScope implements Scope {
  readonly goesLive = false
  readonly #link: Link
  readonly #routes: Routes

  constructor(link: Link) {
    this.#link = link
    this.#routes = new Routes({ ...process.env }, undefined, { hosts: link.hosts })
  }

  captures(url: URL, sent?: Sent): boolean {
    // A shell may have copied a base URL into the program's arguments. That request is on its way already.
    return url.origin !== this.#link.proxy && (this.#link.offersAll || this.#isForModel(url, sent))
  }

  readonly handle: Handle = async (call, upstream) => {
    const signal = call.signal ?? new AbortController().signal
    const headers = headersWithout(call.headers(), (name) => name === 'host')
    headers.set(URL_HEADER, call.url.href)
    if (this.#isForModel(call.url, sentOf(call))) headers.set(MODEL_HEADER, '1')
    const response = await this.#send('/', { ...call, headers: () => headers }, signal)
    return response.headers.has(DECLINED_HEADER) ? upstream(signal) : response
  }

  refused({ message }: RespoolError): void {
    const headers = () => new Headers({ [URL_HEADER]: this.#link.relay })
    const call = { method: 'POST', headers, body: message, signal: null }
    // The program has the error too, and a parent that has gone has no test left to fail.
    this.#send(REFUSED_PATH, call, new AbortController().signal).catch(() => {})
  }

  #isForModel(url: URL, sent: Sent | undefined): boolean {
    if (url.protocol === 'https:' && this.#routes.hosts.has(url)) return true
    if (isSentToMcpServer(url, sent)) return true
    return isModelTraffic(url, sent) || (!isLoopback(url.hostname) && this.#routes.reaches(url.href))
  }

  async #send(path: string, call: Omit<Call, 'url'>, signal: AbortSignal): Promise<Response> {
    const { socketUpstream } = await import('../socket/upstream.ts')
    return socketUpstream({ ...call, url: new URL(path, this.#link.relay) }, undefined, signal)
  }
}

/** A worker has its link as data, since it may share its environment. Its own workers inherit neither that nor our flag. */
function takeWorkerLink(): ReceivedLink | undefined {
  const link = getEnvironmentData(LINK) as Link | undefined
  setEnvironmentData(LINK, undefined as never)
  if (process.execArgv[1] === preloadPath()) process.execArgv.splice(0, 2)
  return link && { ...link, replaced: {} }
}

const link = isMainThread ? takeLink(process.env) : takeWorkerLink()
if (link) {
  interception.fallback = new ParentScope(link)
  interception.parent = { scope: interception.fallback, link }
  patchProcess()
}
