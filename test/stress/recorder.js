// node recorder.js <cassette> <name> <times>: records that many runs, each with an answer of its own, all about 400 KB.
import { httpProvider, startScriptedServer, withCassette } from '../../dist/index.js'

const [path, name, times] = process.argv.slice(2)
const server = await startScriptedServer((_request, index) => `${name} ${index} `.repeat(20))
const provider = httpProvider({ wire: 'openai-chat', baseUrl: server.baseUrl('openai-chat'), model: 'm' })
const content = 'A line of a long prompt.\n'.repeat(12_000)
for (let i = 0; i < Number(times); i++) {
  await withCassette(path, { mode: 'record' }, () => provider.complete({ messages: [{ role: 'user', content }] }))
  console.log('saved')
}
await server.close()
