// What the scenarios were recorded against.
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { startScriptedServer } from '../../../src/index.ts'

/** One loopback origin for a scenario's routes and its scripted model. `entries` is the model's traffic, as in a HAR. */
export async function serve({ script = [], routes = {} }) {
  const split = (text) => text.match(/.{1,12}/gsu) ?? []
  const model = await startScriptedServer(script, { ids: 'deterministic', delayMs: 2, split })
  const entries = []
  const server = createServer(async (incoming, response) => {
    const [url, body] = [new URL(origin + incoming.url), Buffer.concat(await incoming.toArray())]
    if (routes[url.pathname]) return routes[url.pathname](response, body, url)
    const [reply] = await once(request(model.url + incoming.url, { method: 'POST' }).end(body), 'response')
    const content = { mimeType: reply.headers['content-type'], text: '' }
    entries.push({
      request: { method: 'POST', url, headers: [], postData: { mimeType: 'application/json', text: String(body) } },
      response: { status: reply.statusCode, headers: [], content },
    })
    reply.on('data', (chunk) => {
      content.text += chunk
    })
    reply.pipe(response.writeHead(reply.statusCode, reply.headers))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  function close() {
    server.close().closeAllConnections()
    return model.close()
  }
  return { origin, entries, close }
}
