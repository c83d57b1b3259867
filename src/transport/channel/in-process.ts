// A WebSocket that is opened in this process, by `ws` or the global class. Either writes its handshake to a socket that
// MSW holds, and from then on we are that socket's other end.
import { AsyncResource } from 'node:async_hooks'
import type { Socket } from 'node:net'
import { Duplex } from 'node:stream'
import { withHeaders } from '../../engine/call.ts'
import type { Scope } from '../scope.ts'
import { asSocketError } from '../socket/socket-error.ts'
import { type ConnectionSettings, socketUpstream } from '../socket/upstream.ts'
import { serveSocket } from './bridge.ts'

/** The two sides of a socket that nothing else will answer on. What is written to `server`, `client` reads. */
export interface ClaimedSocket {
  client: Socket
  server: Socket
}

export function answerUpgrade(request: Request, claimed: ClaimedSocket, scope: Scope, settings: ConnectionSettings) {
  serveSocket({
    url: new URL(request.url),
    headers: new Headers(request.headers),
    socket: otherEndOf(claimed),
    answer: AsyncResource.bind((call) =>
      scope.handle(call, (signal, headers) => socketUpstream(withHeaders(call, headers), settings, signal)),
    ),
    refused: (error) => scope.refused?.(error),
  })
}

/** The client's listeners run in the async context of its handshake, so that the calls they make are its scope's too. */
function otherEndOf({ client, server }: ClaimedSocket): Duplex {
  const inContext = AsyncResource.bind((step: () => void) => step())
  const end = new Duplex({
    read() {},
    write(chunk, _encoding, done) {
      inContext(() => client.destroyed || server.write(chunk))
      done()
    },
    final(done) {
      inContext(() => server.end())
      done()
    },
    destroy(error, done) {
      // After an end, unlike a reset, the client still gets what was written before.
      if (error) inContext(() => client.destroy(asSocketError(error)))
      else if (!end.writableEnded) inContext(() => server.end())
      done()
    },
  })
  // MSW passes a chunk on in the middle of the client's write.
  server.on('data', (chunk: Buffer) => {
    const copy = Buffer.from(chunk)
    queueMicrotask(() => end.push(copy))
  })
  const hangUp = () => queueMicrotask(() => end.push(null))
  client.once('finish', hangUp).once('close', () => (end.readableFlowing ? hangUp() : end.destroy()))
  return end
}
