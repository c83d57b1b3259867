// The library's calls and the commands that read cassettes, on other inputs than the comparison with peers.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import OpenAI from 'openai'
import { httpProvider, readCompletion, runAgent, startScriptedServer, withCassette } from '../../../dist/index.js'
import { checkHarness } from '../../../dist/properties/index.js'
import { check, fetchClient } from '../clients.js'
import { figure, heading, interleaved, row, timed } from '../measure.js'
import { conversation, eventsOf, requestsOf, WORKLOADS } from '../workloads.js'
import { CLI, medianOf, recorded, serve } from './set-up.js'

const WIRES = ['openai-chat', 'openai-responses', 'anthropic', 'gemini', 'bedrock-converse', 'ollama']
const MEDIUM = { turns: 30, events: 200, systemBytes: 6000, tools: 12, resultBytes: 3000 }

const show = (label, value, unit = 'ms') => row(label, `${figure(value)} ${unit}`)

function cli(...args) {
  try {
    return execFileSync(process.execPath, [CLI, ...args], { maxBuffer: 2 ** 30, stdio: ['ignore', 'pipe', 'pipe'] })
  } catch (error) {
    if (error.status !== 1 || args[0] !== 'diff') throw error
  }
}

async function timeAccumulator() {
  const events = eventsOf(conversation(WORKLOADS.long, 2).turns[0]).map((event) => Buffer.from(event))
  const whole = Buffer.concat(events)
  const packets = Array.from({ length: Math.ceil(whole.length / 16_384) }, (_, i) =>
    whole.subarray(i * 16_384, (i + 1) * 16_384),
  )
  for (const [label, chunks] of [
    ['in 16 KB chunks', packets],
    ['one event to a chunk', events],
  ]) {
    const reply = () => {
      let next = 0
      const pull = (controller) => (next < chunks.length ? controller.enqueue(chunks[next++]) : controller.close())
      return new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'text/event-stream' } })
    }
    const client = new OpenAI({ apiKey: 'test', baseURL: 'http://127.0.0.1:9/v1', fetch: async () => reply() })
    const { ours, sdk } = await interleaved(
      {
        ours: () => timed(() => readCompletion('openai-chat', reply())),
        sdk: () => timed(() => client.chat.completions.stream({ model: 'm', messages: [] }).finalChatCompletion()),
      },
      11,
    )
    row(`Accumulator, ${label}`, `${figure(events.length / ours)}k events/s, ${figure(sdk / ours)}x the SDK's`)
  }
}

async function timeMisses(scratch) {
  const talk = conversation(WORKLOADS.agent)
  const path = join(scratch, 'miss.yaml')
  const origin = await recorded(path, talk)
  const missOf = async (file, body) => {
    const send = () => fetch(`${origin}/v1/chat/completions`, { method: 'POST', body })
    const message = await withCassette(file, {}, send).catch((error) => error.message)
    if (!/^The system prompt changed/.test(message)) throw new Error(`Not explained: ${message}`)
  }
  const withSystem = (system) => JSON.stringify(requestsOf({ ...talk, system })[0])
  const edited = withSystem(talk.system.replace(' the ', ' every '))
  show('From a changed prompt to the explained failure, on agent', await medianOf(() => missOf(path, edited)))

  const [huge, other] = [3, 4].map((seed) => conversation({ ...WORKLOADS.small, systemBytes: 5e6 }, seed))
  await recorded(join(scratch, 'huge.yaml'), huge)
  const unrelated = JSON.stringify(requestsOf({ ...huge, system: other.system })[0])
  show(
    'The same between two unrelated 5 MB prompts',
    await medianOf(() => missOf(join(scratch, 'huge.yaml'), unrelated), 3),
  )
}

async function timeRecording(scratch) {
  const talk = conversation(MEDIUM, 5)
  const { origin, close } = await serve(talk)
  const run = fetchClient(talk)
  let count = 0
  const record = async (part) => {
    let running
    const all = await timed(() =>
      withCassette(join(scratch, `new-${count++}.yaml`), { mode: 'record' }, async () => {
        running = await timed(() => run(origin))
      }),
    )
    return part === 'run' ? running : all - running
  }
  const times = await interleaved(
    { direct: () => timed(() => run(origin)), run: () => record('run'), save: () => record('save') },
    7,
  )
  close()
  show(
    "Recording's added delay for each event",
    ((times.run - times.direct) * 1000) / (MEDIUM.turns * MEDIUM.events),
    'µs',
  )
  show('Scrubbing and saving medium', times.save)
}

async function timeReplays(scratch) {
  const talk = conversation(MEDIUM, 6)
  const path = join(scratch, 'medium.yaml')
  const origin = await recorded(path, talk)
  const run = fetchClient(talk)
  show('Replay of medium through `fetch`', await medianOf(() => withCassette(path, {}, () => run(origin)), 21))

  const bodies = requestsOf(talk).map((body) => JSON.stringify(body))
  const overHttp = async (to) => {
    const replies = []
    for (const body of bodies) {
      const [response] = await once(request(`${to}/v1/chat/completions`, { method: 'POST' }).end(body), 'response')
      replies.push(await response.toArray())
    }
    check(talk, replies)
  }
  show('The same through `node:http`', await medianOf(() => withCassette(path, {}, () => overHttp(origin))))
  const throughProxy = async () => {
    const proxy = spawn(process.execPath, [CLI, 'serve', path], { stdio: ['ignore', 'pipe', 'ignore'] })
    const [line] = await once(proxy.stdout, 'data')
    return timed(() => overHttp(String(line).trim())).finally(() => proxy.kill())
  }
  show('The same through a proxy that has just started', (await interleaved({ throughProxy }, 5)).throughProxy)

  // Every request and reply has a folder, and every tool result a duration that differs from the recorded one.
  const varied = () => {
    const dir = mkdtempSync(join(scratch, 'run-1'))
    const turns = talk.turns.map((turn) => ({
      ...turn,
      deltas: [dir, ...turn.deltas],
      result: `${dir}: ${Math.round(Math.random() * 999)}ms\n${turn.result}`,
    }))
    const fresh = { ...talk, system: `${new Date().toDateString()} in ${dir}\n${talk.system}`, turns }
    const send = fetchClient(fresh)
    return { fresh, use: (to, _, cassette) => cassette.mask('duration', /\d+ms/) ?? send(to) }
  }
  const first = varied()
  await recorded(join(scratch, 'varied.yaml'), first.fresh, first.use)
  const withVariables = async () => {
    const { use } = varied()
    return timed(() => withCassette(join(scratch, 'varied.yaml'), {}, (cassette) => use(origin, undefined, cassette)))
  }
  show('The same through `fetch`, with variables and masks', (await interleaved({ withVariables }, 21)).withVariables)
}

async function agentOn(wire, path, turns) {
  const { system, turns: replies } = conversation({ ...MEDIUM, turns }, 7)
  const script = replies.map(({ deltas, call }, i) => ({
    text: deltas.join(''),
    toolCalls: call ? [{ name: 'read', arguments: { i } }] : [],
  }))
  const server = await startScriptedServer(script)
  const tools = [{ name: 'read', execute: ({ i }) => replies[i].result }]
  const run = () =>
    runAgent({
      provider: httpProvider({ wire, baseUrl: server.baseUrl(wire), model: 'm' }),
      system,
      prompt: 'Go',
      tools,
    })
  await withCassette(path, { mode: 'record' }, run)
  await server.close()
  return run
}

async function timeWires(scratch) {
  for (const wire of WIRES) {
    const path = join(scratch, `${wire}.yaml`)
    const run = await agentOn(wire, path, MEDIUM.turns)
    show(
      `Medium with \`runAgent\` and \`cassette.report()\` on ${wire}`,
      await medianOf(() => withCassette(path, {}, (cassette) => run().then(() => cassette.report()))),
    )
  }
  const path = join(scratch, 'harness.yaml')
  const run = await agentOn('anthropic', path, 5)
  show(
    '`checkHarness` on 5 calls',
    100_000 / (await medianOf(() => checkHarness(path, run, { seed: 1, runs: 100 }), 3)),
    'runs/s',
  )
}

async function timeCommands(scratch) {
  show('`node -e 0`', await medianOf(() => execFileSync(process.execPath, ['-e', '0'])))
  show('`respool --help`', await medianOf(() => cli('--help')))

  const before = conversation({ ...MEDIUM, turns: 500 }, 9)
  const after = { ...before, turns: before.turns.map((turn, i) => (i % 50 ? turn : { ...turn, result: 'Changed.' })) }
  const files = ['before', 'after'].map((name) => join(scratch, `${name}.yaml`))
  await recorded(files[0], before)
  await recorded(files[1], after)
  show('`respool diff` on two 500-turn cassettes', await medianOf(() => cli('diff', ...files), 3))

  const talk = conversation(WORKLOADS.agent, 10)
  const entries = requestsOf(talk).map((body, i) => ({
    request: {
      method: 'POST',
      url: 'https://models.example/v1/chat/completions',
      headers: [],
      postData: { text: JSON.stringify(body) },
    },
    response: {
      status: 200,
      headers: [],
      content: { mimeType: 'text/event-stream', text: eventsOf(talk.turns[i]).join('') },
    },
  }))
  writeFileSync(join(scratch, 'run.har'), JSON.stringify({ log: { version: '1.2', entries } }))
  show(
    '`respool import` of agent as HAR',
    await medianOf(() => cli('import', join(scratch, 'run.har'), '-o', join(scratch, 'har.yaml'), '--force'), 3),
  )
}

export async function timeLibrary(scratch) {
  heading('Measure', 'Median')
  for (const part of [timeAccumulator, timeMisses, timeRecording, timeReplays, timeWires, timeCommands])
    await part(scratch)
}
