// A peer that never stops gets an error that names the limit, within bounded memory. One with many connections is served.
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { connect as connectTcp } from 'node:net'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { answering, connect, recordAndReplay } from '../transport/channel/sockets.ts'
import { CASSETTE, newProject, respool } from './project.ts'

test.for([
  ['events over HTTP', /The reply to GET .* over the limit of 1 million events/],
  ['large socket messages', /The reply to OPEN .* over the limit of 256 MiB/],
  ['one socket message', /The server of the WebSocket .* over the limit of 256 MiB/],
  ["an MCP server's line", /a message of the server is over the limit of 256 MiB/],
  ["an MCP client's line", /a message of the client is over the limit of 256 MiB/],
  ['an MCP line that grows when escaped', /a message of the server is over the limit of 256 MiB/],
  ["a child's upload", /The body sent to .* over 256 MiB/],
])('without end: %s', async ([flood, message]) => {
  const project = await newProject()
  const { stdout } = await project.succeeds([join(import.meta.dirname, 'flooded.js'), flood, CASSETTE])
  const { error, mebibytes } = JSON.parse(stdout)
  expect(error).toMatch(message)
  expect(mebibytes).toBeLessThan(1024)
  expect(existsSync(project.path(CASSETTE))).toBe(false)
  await project.expectNothingLeft()
})

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)))

test('200 sockets at once each get their own messages', async () => {
  const server = await answering((text) => [`got ${text}`])
  const { recorded, replayed } = await recordAndReplay(server, () =>
    times(200, async (i) => {
      const { socket, send, until } = await connect(`${server.origin}/talk`)
      await until(1, send(`number ${i}`))
      return (await until(Infinity, socket.close(1000)))[0]
    }),
  )
  expect(recorded).toEqual(await times(200, (i) => `got number ${i}`))
  expect(replayed).toEqual(recorded)
})

test('the proxy serves 300 calls at once beside 300 connections that never finish a head, and then stops', async () => {
  const project = await newProject()
  for (const flags of [['--record', '--upstream', project.upstream], []]) {
    const proxy = project.start(respool('serve', CASSETTE, ...flags))
    const [origin, port] = await proxy.sees(/http:\/\/127\.0\.0\.1:(\d+)/)
    const idle = await times(300, async () => {
      const socket = connectTcp(Number(port), '127.0.0.1').on('error', () => {})
      await once(socket, 'connect')
      socket.resume().write('CONNECT llm.test:443 HTTP/1.1\r\n')
      return { closed: new Promise((resolve) => socket.once('close', resolve)) }
    })
    await times(300, async (i) => {
      const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: `number ${i}` }] })
      const response = await fetch(`${origin}/v1/chat/completions`, { method: 'POST', body })
      expect(await response.text()).toContain(`Done with number ${i}:`)
    })
    proxy.child.kill('SIGTERM')
    expect(await proxy.done).toMatchObject({ code: 0 })
    await Promise.all(idle.map(({ closed }) => closed))
  }
})
