// An MCP client, from connecting to closing. The floor is the real server, which only echoes.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { withCassette } from '../../../dist/index.js'
import { overHttp, overStdio } from '../../support/mcp-client.js'
import { serveMcp } from '../../support/mcp-server.js'
import { CLI, ROOT } from './set-up.js'

const SERVER = { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.js')] }

async function use(client, calls) {
  for (let i = 0; i < calls; i++) assert.equal(await client.call('echo', { text: `call ${i}` }), `echo: call ${i}`)
  await client.close()
}

/** `connect` gets the cassette, if there is one. */
async function calling(calls, dir, connect) {
  const work = async (cassette) => use(await connect(cassette), calls)
  await withCassette(join(dir, 'run.yaml'), { mode: 'record' }, work)
  return { respool: () => withCassette(join(dir, 'run.yaml'), {}, work), floor: () => work() }
}

async function throughCommand(calls, dir) {
  const standingIn = async (...flags) => {
    const args = [CLI, 'mcp', join(dir, 'run.yaml'), ...flags, '--', SERVER.command, ...SERVER.args]
    const client = await overStdio({ command: process.execPath, args })
    await use(client, calls)
    assert.equal((await client.exited).code, 0)
  }
  await standingIn('--record')
  return { respool: () => standingIn(), floor: async () => use(await overStdio(SERVER), calls) }
}

export const MEASURES = [
  {
    label: (n) => `${n} MCP calls on stdio`,
    sizes: [50, 500],
    prepare: (calls, dir) =>
      calling(calls, dir, async (cassette) => overStdio((await cassette?.mcp(SERVER)) ?? SERVER)),
  },
  { label: (n) => `${n} MCP calls through \`respool mcp\``, sizes: [50, 500], prepare: throughCommand },
  {
    label: (n) => `${n} MCP calls on HTTP`,
    sizes: [50, 500],
    async prepare(calls, dir) {
      const { url, close } = await serveMcp()
      return { ...(await calling(calls, dir, () => overHttp(url))), close }
    },
  },
]
