// Child processes, and the HTTPS proxy.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { withCassette } from '../../../dist/index.js'
import { eventsOf, requestsOf } from '../workloads.js'
import { CLI, CONVERSE, node, projectIn, run, serve, talkOf } from './set-up.js'

async function nodeChild(calls, cwd) {
  const talk = talkOf(calls)
  projectIn(cwd, talk)
  writeFileSync(join(cwd, 'agent.cjs'), `${CONVERSE}\nconverse(process.argv[2]).then(() => console.log('done'))`)
  const { origin, close } = await serve(talk)
  const floor = async () => assert.equal((await node(['agent.cjs', origin], { cwd })).stdout, 'done\n')
  // A cassette with no call would not be saved.
  const inCassette = (mode) =>
    withCassette(join(cwd, 'run.yaml'), { mode }, (cassette) =>
      cassette
        .tool('start', () => {})()
        .then(floor),
    )
  await inCassette('record')
  return { respool: () => inCassette('replay'), floor, close }
}

/** In a new process, so that it pays for whatever the first child needs. Only the children are timed. */
const spawning = (method) => async (count, cwd) => {
  projectIn(cwd, talkOf(0))
  const source = `import * as children from 'node:child_process'
import { promisify } from 'node:util'
const start = ${method.endsWith('Sync') ? `children.${method}` : `(...args) => promisify(children.${method})(...args).then((it) => it.stdout)`}
const [mode] = process.argv.slice(2)
async function work(cassette) {
  await cassette?.tool('start', () => {})()
  const before = performance.now()
  for (let i = 0; i < ${count}; i++) {
    const printed = String(await start('sh', ['-c', 'echo "$RESPOOL_URL"']))
    if (printed.startsWith('http') !== Boolean(mode)) throw new Error('The child has the wrong environment.')
  }
  console.log(performance.now() - before)
}
await (mode ? (await import('respool')).withCassette('run.yaml', { mode }, work) : work())`
  writeFileSync(join(cwd, 'spawn.mjs'), source)
  const time = async (...mode) => Number((await node(['spawn.mjs', ...mode], { cwd })).stdout)
  await time('record')
  return { respool: () => time('replay'), floor: () => time() }
}

/** The floor is a real HTTPS server, which answers from memory. */
async function throughHttpsProxy(calls, cwd) {
  const talk = talkOf(calls)
  const replies = talk.turns.map((turn) => eventsOf(turn).join(''))
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem'
  await run('openssl', `${request} -subj /CN=bench -addext subjectAltName=IP:127.0.0.1`.split(' '), { cwd })
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(cwd, name)))
  const server = createServer({ key, cert }, async (incoming, outgoing) => {
    const { messages } = await json(incoming)
    outgoing.writeHead(200, { 'content-type': 'text/event-stream' }).end(replies[(messages.length - 2) / 2])
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const host = `127.0.0.1:${server.address().port}`

  const transfers = requestsOf(talk).flatMap((body, i) => {
    writeFileSync(join(cwd, `${i}.json`), JSON.stringify(body))
    return ['--next', '-sS', '--data-binary', `@${i}.json`, `https://${host}/v1/chat/completions`]
  })
  const curl = ['curl', ...transfers.slice(1)]
  const env = { CURL_CA_BUNDLE: join(cwd, 'cert.pem'), NODE_EXTRA_CA_CERTS: join(cwd, 'cert.pem') }
  const converse = async (command, ...args) =>
    assert.ok((await run(command, args, { cwd, env })).stdout === replies.join(''), 'The replies are wrong.')
  await converse(process.execPath, CLI, 'record', 'run.yaml', '--host', host, '--', ...curl)
  return {
    respool: () => converse(process.execPath, CLI, 'replay', 'run.yaml', '--', ...curl),
    floor: () => converse(...curl),
    close: () => server.close(),
  }
}

const times = (n) => (n === 1 ? 'once' : `${n} times`)

export const MEASURES = [
  { label: (n) => `A Node child that makes ${n} calls`, sizes: [0, 3, 30], prepare: nodeChild },
  { label: (n) => `\`execFile\` in a new process, ${times(n)}`, sizes: [1, 10], prepare: spawning('execFile') },
  { label: (n) => `\`execFileSync\` in a new process, ${times(n)}`, sizes: [1, 10], prepare: spawning('execFileSync') },
  {
    label: (n) => `${n} calls of curl through the HTTPS proxy, from its start to its end`,
    sizes: [5, 50],
    prepare: throughHttpsProxy,
  },
]
