import { expect, test } from 'vitest'
import { withCassette, withScript } from '../../../src/index.ts'
import { configWith, workspace } from '../../adapters/vitest/project.ts'
import { answering, CLIENTS, connect, newPath } from './sockets.ts'

const project = workspace()

test.each(Object.entries(CLIENTS))("a replay cannot send on a model's socket from outside: %s", async (_, Client) => {
  const [server, path] = [await answering((text) => [text]), newPath()]
  const model = await connect(`${server.origin}/v1/realtime?model=m`, { Client })
  const own = await connect(`${server.origin}/chat`, { Client })
  await withCassette(path, { mode: 'record' }, (cassette) => cassette.tool('t', () => 1)())
  const swallowing = withCassette(path, { mode: 'replay' }, async (cassette) => {
    await cassette.tool('t', () => 1)()
    await own.until(1, own.send('own'))
    await Promise.resolve('inside').then(model.send).catch(String)
  })
  await expect(swallowing).rejects.toThrow(/\/v1\/realtime.* was opened outside any cassette/)
  await expect(withScript([], () => model.send('scripted'))).rejects.toThrow('outside any cassette')
  expect([own.seen, await model.until(1, model.send('after'))]).toEqual([['own'], ['after']])
  for (const { socket } of [model, own]) socket.close()
})

test("under Vitest, the guard refuses a model's socket at module scope", { timeout: 120_000 }, async () => {
  const server = await answering(() => [])
  const app = project('outside', {
    'vitest.config.js': configWith(''),
    'a.test.js': `
      import { test } from 'respool/vitest'
      const socket = new WebSocket('${server.origin}/v1/realtime?model=m')
      await new Promise((resolve) => (socket.onopen = socket.onerror = resolve))
      test('talks', () => socket.send('{}'))`,
  })
  const { code, output } = await app.vitest([])
  expect([code, server.connections()]).toEqual([1, 0])
  expect(output).toMatch(/A model was called .*OPEN .*\/v1\/realtime/)
})
