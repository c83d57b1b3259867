import { once } from 'node:events'
import type { Socket } from 'node:net'
import { RespoolError } from '../../core/errors.ts'
import type { Call } from '../../engine/call.ts'
import { isLoopback } from '../../engine/match/route.ts'
import { decoded } from '../../values/secrets/credentials.ts'
import { addressOf } from '../http/message.ts'
import { runAsUpstream } from '../scope.ts'
import { type ConnectionSettings, openConnection, socketUpstream } from '../socket/upstream.ts'

/** Sends a call as the program would have. Not with `fetch`, which gives up on five minutes of silence. */
export function sendUpstream(call: Call, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Response> {
  const headers = () => {
    const sent = call.headers()
    if (!sent.has('authorization')) setLogin(sent, 'authorization', call.url)
    return sent
  }
  return socketUpstream({ ...call, headers }, tunnelFor(call.url, env), signal)
}

/** Opens a bare connection to an HTTPS host, through the user's own proxy if they have one. */
export async function openTunnel(target: URL, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Socket> {
  const settings = tunnelFor(target, env)?.underlying ?? { secure: false, options: addressOf(target) }
  const socket = await runAsUpstream(() => openConnection(settings, signal))
  try {
    if (socket.connecting) await once(socket, 'connect', { signal })
    return socket.setNoDelay()
  } catch (error) {
    socket.destroy()
    throw error
  }
}

/** The way through `HTTPS_PROXY` or `ALL_PROXY`, if that applies to this URL. */
export function tunnelFor(url: URL, env: NodeJS.ProcessEnv): ConnectionSettings | undefined {
  const variable = ['https_proxy', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'].find((name) => env[name])
  const setting = variable && env[variable]
  if (!setting || url.protocol !== 'https:' || isLoopback(url.hostname) || isExempt(url, env)) return undefined
  const proxy = URL.parse(setting.includes('://') ? setting : `http://${setting}`)
  if (proxy?.protocol !== 'http:' && proxy?.protocol !== 'https:') {
    throw new RespoolError('usage', `${variable} must be a URL that starts with http:// or https://.`)
  }
  const { host, port } = addressOf(url)
  const authority = `${url.hostname}:${port}`
  const headers = new Headers({ host: authority })
  setLogin(headers, 'proxy-authorization', proxy)
  const underlying = { secure: proxy.protocol === 'https:', options: addressOf(proxy), tunnel: { authority, headers } }
  return { secure: true, options: { host, port, ...(/[a-z]$/.test(url.hostname) && { servername: host }) }, underlying }
}

function isExempt(url: URL, env: NodeJS.ProcessEnv): boolean {
  const names = [`.${url.hostname}`, `.${url.hostname}:${addressOf(url).port}`]
  return (env.no_proxy || env.NO_PROXY || '')
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => entry === '*' || names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, '.'))))
}

function setLogin(headers: Headers, name: string, { username, password }: URL): void {
  if (!username && !password) return
  headers.set(name, `Basic ${Buffer.from(`${decoded(username)}:${decoded(password)}`).toString('base64')}`)
}
