// An agent that uses every kind of traffic once. Its prompts name the way that they travel, and end with TASK.
// It reaches the model at OPENAI_BASE_URL.
import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { promisify } from 'node:util'
import { MCP_SERVER, overStdio } from '../support/mcp-client.js'

const { TASK = 'one', SYSTEM = 'Be brief.', NOISY, OPENAI_BASE_URL: base, OPENAI_API_KEY } = process.env
const authorization = `Bearer ${OPENAI_API_KEY}`

const bodyFor = (way, more = '') => {
  const user = { role: 'user', content: `${way} ${TASK}\nThe key is ${OPENAI_API_KEY}.${more}` }
  return JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'system', content: SYSTEM }, user] })
}

const WAYS = {
  async fetch() {
    const body = bodyFor('fetch', `\nBuilt commit ${NOISY ? randomBytes(6).toString('hex') : '4f9a0c2e71b3'} in 12ms.`)
    const response = await fetch(`${base}/chat/completions`, { method: 'POST', headers: { authorization }, body })
    if (!response.ok) throw new Error(await response.text())
    return response.text()
  },
  tool: (cassette) =>
    cassette.tool('stat', async (path) => ({ path, at: new Date(0), blocks: new Set([7n]) }))('a.txt'),
  async socket() {
    const socket = new WebSocket(`${base.replace('http', 'ws')}/responses`, { headers: { authorization } })
    await once(socket, 'open')
    socket.send(JSON.stringify({ type: 'response.create', model: 'm', input: `socket ${TASK}` }))
    const events = []
    await new Promise((resolve, reject) => {
      socket.onmessage = ({ data }) => events.push(data) && data.includes('response.completed') && resolve()
      socket.onclose = ({ code }) => reject(new Error(`The socket closed with ${code}.`))
    })
    socket.close()
    return events
  },
  async child() {
    const program = `
      const [url, body] = process.argv.slice(1)
      process.stdout.write(await (await fetch(url, { method: 'POST', body })).text())`
    const args = ['--input-type=module', '-e', program, `${base}/chat/completions`, bodyFor('child')]
    return (await promisify(execFile)(process.execPath, args)).stdout
  },
  /** To the vendor's own host, so only behind `respool record --upstream`. */
  async https() {
    const args = ['-fsS', '-H', `authorization: ${authorization}`, '-d', bodyFor('https')]
    return (await promisify(execFile)('curl', [...args, 'https://api.openai.com/v1/chat/completions'])).stdout
  },
  async mcp(cassette) {
    const server = { command: 'node', args: [MCP_SERVER], env: { OPENAI_API_KEY } }
    const client = await overStdio(await cassette.mcp(server))
    await client.request('tools/list')
    if (TASK === 'stall') {
      await client.call('linger')
      console.log('stalled')
      await client.call('never')
    }
    return client.call('echo', { text: `mcp ${TASK}` }).finally(() => client.close())
  },
}

export async function agent(ways, cassette) {
  const results = []
  for (const way of ways) results.push(await WAYS[way](cassette))
  return results
}
