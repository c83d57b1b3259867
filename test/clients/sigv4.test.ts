import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { issue, newAuthority } from '../../src/transport/proxy/https/certificates.ts'
import { respool } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'

/** Prints the request as the SDK signed it. */
const PROGRAM = `
import { globalAgent } from 'node:https'
import { BedrockRuntimeClient, ConverseCommand } from '${import.meta.resolve('@aws-sdk/client-bedrock-runtime')}'
import { NodeHttpHandler } from '${import.meta.resolve('@smithy/node-http-handler')}'
const client = new BedrockRuntimeClient({ region: 'test-1', requestHandler: new NodeHttpHandler({ httpsAgent: globalAgent }) })
client.middlewareStack.add((next) => (args) => (console.log(JSON.stringify(args.request)), next(args)), { step: 'deserialize' })
await client.send(new ConverseCommand({ modelId: 'a.b-v1:0', messages: [{ role: 'user', content: [{ text: 'Hi.' }] }] }))`

test.skipIf(!process.allowedNodeEnvironmentFlags.has('--use-env-proxy'))(
  'the AWS SDK records with access keys, and its request arrives as it was signed',
  async () => {
    const [authority, cwd, seen] = [newAuthority(), tempDir(), []]
    const server = createServer(issue(authority, 'localhost'), async (incoming, outgoing) => {
      seen.push({ path: incoming.url, headers: incoming.headers, body: await text(incoming) })
      const output = { message: { role: 'assistant', content: [{ text: 'Hello.' }] } }
      outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ output, stopReason: 'end_turn' }))
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close().closeAllConnections())
    writeFileSync(join(cwd, 'ca.pem'), authority.certificate)
    writeFileSync(join(cwd, 'agent.mjs'), PROGRAM)
    const endpoint = { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: `https://localhost:${(server.address() as AddressInfo).port}` }
    const run = (mode, env) => respool([mode, 'a.yaml', '--', process.execPath, 'agent.mjs'], { cwd, env })

    const keys = {
      AWS_ACCESS_KEY_ID: 'dummy-id',
      AWS_SECRET_ACCESS_KEY: 'dummy-secret',
      AWS_SESSION_TOKEN: 'dummy-token',
    }
    const recorded = await run('record', { ...endpoint, ...keys, NODE_EXTRA_CA_CERTS: join(cwd, 'ca.pem') })
    expect(recorded).toMatchObject({ code: 0 })
    const { path, headers } = JSON.parse(recorded.stdout)
    expect(headers.authorization).toMatch(/^AWS4-.*SignedHeaders=.*host/)
    expect(seen).toMatchObject([{ path, headers, body: expect.stringContaining('Hi.') }])

    expect(await run('replay', endpoint)).toMatchObject({ code: 0 })
    expect(seen).toHaveLength(1)
  },
)
