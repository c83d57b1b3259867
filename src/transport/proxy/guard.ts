import type { IncomingMessage } from 'node:http'
import { decoded } from '../../values/secrets/credentials.ts'

/** Why the proxy will not look at a request. It holds a user's conversations, and while recording it spends their money. */
export function whyTurnedAway(
  { url = '', headers }: Pick<IncomingMessage, 'url' | 'headers'>,
  port: number,
): [status: number, reason: string] | undefined {
  const isOurs = (origin: string) =>
    ['127.0.0.1', 'localhost', '[::1]'].some((name) => origin.toLowerCase() === `http://${name}:${port}`)
  // A web page can reach loopback, under a name of its own or across origins.
  if (!isOurs(`http://${headers.host}`)) return [403, `the Host header must be 127.0.0.1:${port} or localhost:${port}.`]
  if ((headers.origin !== undefined && !isOurs(headers.origin)) || /-site$/.test(`${headers['sec-fetch-site']}`)) {
    return [403, 'requests from a web page on another origin are refused.']
  }
  if (!/^\/(?![/\\])/.test(url))
    return [400, 'this is a base URL, not a general proxy. Ask for a path, such as /v1/models.']
  if (/(?:^|[/\\])\.\.(?:[/\\;#]|$)/.test(decoded(url.replace(/\?.*/, '')))) return [400, 'a path may not hold "..".']
  if (/websocket/i.test(headers.upgrade ?? ''))
    return [426, 'WebSockets cannot be recorded. Switch the client to HTTP.']
  return undefined
}
