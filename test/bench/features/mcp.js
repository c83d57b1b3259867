// An MCP client, from connecting to closing. The floor is the real server, which only echoes.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { withCassette } from '../../../dist/index.js'
import { overHttp, overStdio } from '../../support/mcp-client.js'
import { serveMcp } from '../../support/mcp-server.js'
import { ROOT } from './set-up.js'

const SERVER = { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.js')] }

/** `connect` gets the cassette, if there is one. */
async function calling(calls, dir, connect) {
  async function use(cassette) {
    const client = await connect(cassette)
    for (let i = 0; i < calls; i++) assert.equal(await client.call('echo', { text: `call ${i}` }), `echo: call ${i}`)
    await client.close()
  }
  await withCassette(join(dir, 'run.yaml'), { mode: 'record' }, use)
  return { respool: () => withCassette(join(dir, 'run.yaml'), {}, use), floor: () => use() }
}

export const MEASURES = [
  {
    label: (n) => `${n} MCP calls on stdio`,
    sizes: [1, 50, 500],
    prepare: (calls, dir) =>
      calling(calls, dir, async (cassette) => overStdio((await cassette?.mcp(SERVER)) ?? SERVER)),
  },
  {
    label: (n) => `${n} MCP calls on HTTP`,
    sizes: [50, 500],
    async prepare(calls, dir) {
      const { url, close } = await serveMcp()
      return { ...(await calling(calls, dir, () => overHttp(url))), close }
    },
  },
]
