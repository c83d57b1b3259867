// Tells requests to a model's API from an app's own. Most paths settle that. For one of ordinary words, such as
// /v1/conversations, there must be evidence: a vendor's host, the headers of a model SDK, or a body that names a model.
//
// A transport learns the URL, then the head, then the body. Asked with only a part, these functions say "it may be".

import { asArray, asObject, type Json } from '../core/json/values.ts'
import { asBuffer } from './framing/framing.ts'
import { AMBIGUOUS_ENDPOINTS, type AmbiguousEndpoint, MODEL_HOSTS, RESOURCE_PATH } from './paid-endpoints.ts'
import { isModelPath, WIRES } from './registry.ts'
import { isSocketMethod } from './sockets/messages.ts'
import { protocolOf } from './sockets/protocols.ts'
import { isVendorHost } from './vendors.ts'

/** What is known of a request besides its URL. Headers and body are read only if nothing else settles the question. */
export interface Sent {
  method: string
  /** A recording has none. */
  headers?(): Headers
  /** Left out while it is still to come. */
  body?(): { json?: Json; bytes?: Uint8Array }
}

/** Whether a request is paid for, or counts tokens. */
export function isModelCall(url: URL, sent?: Sent): boolean {
  const { hostname, pathname } = url
  if (isModelPath(pathname)) return true
  const isModelHost = () => MODEL_HOSTS.some(({ host, path }) => host.test(hostname) && (path?.test(pathname) ?? true))
  if (sent && isSocketMethod(sent.method)) {
    return protocolOf({ method: sent.method, url }) !== undefined || isVendorHost(url) || isModelHost()
  }
  if (sent && sent.method !== 'POST') return false
  if (isModelHost()) return true
  const endpoint = AMBIGUOUS_ENDPOINTS.find(({ path }) => path.test(pathname))
  if (!endpoint || !sent) return endpoint !== undefined
  const hasVendorSigns = isForVendor(url, sent)
  if (hasVendorSigns && !endpoint.needsBody) return true
  // At /chat or /api/v1/chat, a body that names a model is from a front end that tells its own server which to use.
  const base = endpoint.path.baseOf(pathname) ?? ''
  return (hasVendorSigns || (base !== '' && !base.startsWith('/api/'))) && namesModel(endpoint, sent)
}

/** Whether a request is a model call, or one of the uploads and polls without which a call cannot be replayed. */
export function isModelTraffic(url: URL, sent?: Sent): boolean {
  if (isModelCall(url, sent) || WIRES.some((wire) => wire.recognisesPoll?.(url.pathname))) return true
  return RESOURCE_PATH.test(url.pathname) && (!sent || isForVendor(url, sent) || VENDOR_ISSUED_ID.test(url.pathname))
}

/** Whether a body is a chat for a model, whatever address it went to. */
export function isChatBody(json: Json | undefined): boolean {
  const { model, messages } = asObject(json)
  return typeof model === 'string' && asArray(messages).some((message) => asObject(message).role === 'user')
}

const VENDOR_ISSUED_ID = /\/(?:batch_|msgbatch_|resp_|thread_|video_|file-)[a-zA-Z\d]{20,}(?:\/|$)/
/** The AI SDK's providers give their name. Its transport to an app's own server gives only a version. */
const MODEL_SDK = /openai|anthropic|mistral|cohere|groq|together|google-genai|ai-sdk[/-](?!provider-utils)[a-z]/i

function isForVendor(url: URL, sent: Sent): boolean {
  if (isVendorHost(url)) return true
  const headers = sent.headers?.()
  if (!headers) return false
  return (
    headers.has('anthropic-version') || MODEL_SDK.test(`${headers.get('user-agent')} ${headers.get('x-fern-sdk-name')}`)
  )
}

function namesModel({ members = [] }: AmbiguousEndpoint, sent: Sent): boolean {
  if (!sent.body) return true
  const { json, bytes } = sent.body()
  const form = bytes && asBuffer(bytes)
  return ['model', ...members].some((name) => asObject(json)[name] != null || form?.includes(`; name="${name}"\r\n`))
}
