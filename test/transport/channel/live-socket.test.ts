import { expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../../src/core/limits.ts'
import { connect, newPath, socketServer, under } from './sockets.ts'

test('a server that never stops sending fails the recording, and its client is told', async () => {
  const usual = { ...LIMITS }
  onTestFinished(() => void Object.assign(LIMITS, usual))
  LIMITS.events = 2000
  const messages = Buffer.alloc(30_000, Buffer.of(0x81, 1, 0x31))
  const server = await socketServer((_, { socket }) => {
    const pour = (error?) => error || socket.write(messages, (error) => setImmediate(pour, error))
    pour()
  })
  const listen = async () => (await connect(server.origin)).until()
  await expect(under(newPath(), 'record', listen)).rejects.toThrow(/The reply to OPEN .* over the limit of .* events/)
})
