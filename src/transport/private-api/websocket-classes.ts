import { createRequire } from 'node:module'

/** What `ws` and the global class have in common. A server's end has no `url`. */
export interface ClientSocket {
  url?: string
  readyState: number
  send(...args: unknown[]): void
}

const { cache } = createRequire(import.meta.url)

/** The prototypes of the WebSocket classes that are loaded. It loads none: naming the global class would load undici. */
export function loadedSocketPrototypes(): ClientSocket[] {
  const hasUndici = Reflect.get(process, 'moduleLoadList')?.includes('NativeModule internal/deps/undici/undici')
  const files = Object.keys(cache).filter((path) => /[\\/]ws[\\/]lib[\\/]websocket\.js$/.test(path))
  // A test's own fake of the global class reaches no server, and has no such tag.
  const isReal = hasUndici && Reflect.get(globalThis.WebSocket?.prototype ?? {}, Symbol.toStringTag) === 'WebSocket'
  const classes = [isReal && globalThis.WebSocket, ...files.map((path) => cache[path]?.exports)]
  return classes.flatMap((it) => (typeof it?.prototype?.send === 'function' ? [it.prototype] : []))
}
