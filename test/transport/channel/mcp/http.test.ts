import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../../../src/index.ts'
import { MCP_SERVER, overHttp } from '../../../support/mcp-client.js'
import { serveMcp } from '../../../support/mcp-server.js'
import { run } from '../../../support/respool.ts'
import { tempDir } from '../../../support/temp-dir.ts'

async function setUp() {
  const server = await serveMcp()
  onTestFinished(server.close)
  return { ...server, path: join(tempDir(), 'a.yaml') }
}

test("a Node child's server is recorded too", async () => {
  const { url, path, close } = await setUp()
  const code = `
    const { overHttp } = await import(${JSON.stringify(join(MCP_SERVER, '../mcp-client.js'))})
    const client = await overHttp('${url}', { firstId: process.pid })
    console.log(await client.call('ask'))
    client.close()`
  const child = () => run(process.execPath, ['--input-type=module', '-e', code])
  await withCassette(path, { mode: 'record' }, child)
  close()
  expect(await withCassette(path, {}, child)).toEqual({ code: 0, stdout: 'you said yes\n', stderr: '' })
})

test("two clients keep their own sessions when each gets the other's recorded reply", async () => {
  const { url, path } = await setUp()
  const agent = (order) => async () => {
    const clients = [await overHttp(url), await overHttp(url)]
    for (const i of order) expect(await clients[i].call('ask')).toBe('you said yes')
    for (const client of clients) client.close()
  }
  await withCassette(path, { mode: 'record' }, agent([0, 1]))
  await withCassette(path, {}, agent([1, 0]))
})

test("the app's own server passes through under `capture`, and under a cassette of format 1", async () => {
  const { url, path, seen } = await setUp()
  writeFileSync(path, 'respool: 1\nexchanges: []\ncomplete: true\n')
  const agent = () => overHttp(url).then((client) => client.call('echo').finally(client.close))
  await withCassette(path, {}, agent)
  writeFileSync(path, 'respool: 2\nentries:\n- { tool: 1, at: 0, name: a, args: [] }\ncomplete: true\n')
  await withCassette(path, { capture: () => false }, (cassette) =>
    cassette
      .tool('a', () => {})()
      .then(agent),
  )
  expect(seen.filter((it) => it === 'echo')).toHaveLength(2)
  await expect(withCassette(path, {}, agent)).rejects.toThrow('The cassette lacks the message initialize')
})

test.for(['/post', '/post?sessionId=a'])(
  'the old transport at %s keeps its ids, and no result comes before its request',
  async (target) => {
    let stream
    const server = createServer(async (incoming, outgoing) => {
      if (incoming.method === 'POST') {
        stream.write(`data: ${JSON.stringify({ jsonrpc: '2.0', id: (await json(incoming)).id, result: {} })}\n\n`)
        return outgoing.writeHead(202).end()
      }
      stream = outgoing.writeHead(200, { 'content-type': 'text/event-stream' })
      stream.flushHeaders()
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const [origin, path] = [`http://127.0.0.1:${server.address().port}`, join(tempDir(), 'a.yaml')]
    const agent =
      (ids) =>
      async ({ fetch }) => {
        const reader = (await fetch(`${origin}/events`)).body.getReader()
        for (const id of ids) {
          const result = reader.read()
          expect(await Promise.race([result, sleep(20, 'nothing yet')])).toBe('nothing yet')
          const body = JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/list' })
          if (!(await fetch(origin + target, { method: 'POST', body })).ok) return
          expect(Buffer.from((await result).value).toString()).toContain(`"id":${id}`)
        }
        await reader.cancel()
      }
    await withCassette(path, { mode: 'record' }, agent([1, 2]))
    await withCassette(path, {}, agent([1, 2]))
    await expect(withCassette(path, {}, agent([5, 6]))).rejects.toMatchObject({ code: 'miss' })
  },
)
