// A browser cannot set headers on a WebSocket, so clients put credentials among the subprotocols, in one of two ways:
//
//   realtime, openai-insecure-api-key.KEY        token, KEY

export const SUBPROTOCOL_HEADER = 'sec-websocket-protocol'

const CLAIM = /(?:^|[._-])(?:(?:api|access|auth)?(?:key|token)|bearer|auth|authorization|jwt|secret)/.source
const NAMES_NEXT = new RegExp(`${CLAIM}$`, 'i')
const NAMES_REST = new RegExp(`^.*?${CLAIM}\\.(?=.{8})`, 'i')
/** These name the caller or its version, which is neither stored nor compared in a header either. */
const IDENTITY = /^openai-(?:organization|project|agents-sdk)\./

export interface Subprotocol {
  offered: string
  /** With a `*` for whatever is private. */
  stored: string
  credential?: string
}

export function subprotocolsIn(header: string | null): Subprotocol[] {
  const offers = header?.split(',').map((it) => it.trim()) ?? []
  return offers.map((offered, i) => {
    const prefix = NAMES_NEXT.test(offers[i - 1] ?? '') ? '' : NAMES_REST.exec(offered)?.[0]
    if (prefix !== undefined) return { offered, stored: `${prefix}*`, credential: offered.slice(prefix.length) }
    const identity = IDENTITY.exec(offered)?.[0]
    return { offered, stored: identity ? `${identity}*` : offered }
  })
}
