import { once } from 'node:events'
import http from 'node:http'
import { text } from 'node:stream/consumers'
import { Client } from 'undici'
import { expect, test } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { nodeHttp, post, undiciRequest } from '../clients.ts'
import { inNewProcess } from '../new-process.ts'
import { live, MODEL } from '../servers.ts'
import { stubScope } from '../stub-scope.ts'

test('scopes that share a node:http agent with one socket get their own requests', async () => {
  const [server, agent] = [await live(), new http.Agent({ keepAlive: true, maxSockets: 1 })]
  const send = () => post(nodeHttp, server.origin + MODEL, { agent })
  const replies = await Promise.all([...'abc'].map((name) => intercept(stubScope(name), send)))
  expect(replies).toEqual(['a:hi', 'b:hi', 'c:hi'])
  expect(server.connections()).toBe(0)
})

test('scopes that share one undici Client get their own requests', async () => {
  const server = await live()
  const dispatcher = new Client(server.origin)
  const send = () => post(undiciRequest, server.origin + MODEL, { dispatcher })
  const replies = await Promise.all([...'abc'].map((name) => intercept(stubScope(name), send)))
  expect(replies).toEqual(['a:hi', 'b:hi', 'c:hi'])
})

test('a node:http request belongs to the scope that created it, whoever writes it', async () => {
  const server = await live()
  const request = await intercept(stubScope('creator'), () => http.request(server.origin + MODEL, { method: 'POST' }))
  await once(request, 'socket')
  const [response] = await intercept(stubScope('writer'), () => once(request.end('hi'), 'response'))
  expect(await text(response)).toBe('creator:hi')
})

test('once another library has removed the patch of sockets, a captured request is refused', async () => {
  const server = await live()
  const script = `
    import net from 'node:net'
    import { intercept } from './src/transport/intercept.ts'
    import { nodeHttp, post, undiciRequest } from './test/transport/clients.ts'
    const { connect } = net.Socket.prototype
    let refusals = 0
    await intercept({ captures: () => true, refused: () => refusals++ }, async () => {
      net.Socket.prototype.connect = connect
      for (const client of [nodeHttp, undiciRequest]) console.log(await post(client, '${server.origin}').catch((error) => error.code))
    })
    console.log(refusals)`
  expect(await inNewProcess(script)).toBe('unsupported\nunsupported\n2')
  expect(server.requests).toEqual([])
})
