// Whatever a client or a server says is recorded, replayed exactly, and read by every command.

import { rmSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { PassThrough } from 'node:stream'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { asObject, parseJson } from '../../src/core/json/values.ts'
import { sessionOf } from '../../src/engine/session-of.ts'
import { ProviderError, withCassette } from '../../src/index.ts'
import { goldenPath } from '../../src/report/golden.ts'
import { McpConnection } from '../../src/transport/channel/mcp/connection.ts'
import { BodySplitter } from '../../src/wire/framing/body-splitter.ts'
import { WIRES, wireNamed } from '../../src/wire/registry.ts'
import { outcomeOf } from '../../src/wire/reply/read-reply.ts'
import { stableFormOf } from '../../src/wire/reply/stable-form.ts'
import { stubbed } from '../support/stubbed.ts'
import { connect, newPath, socketServer, under } from '../transport/channel/sockets.ts'
import { expectReadable, forAny, mutated, mutation, place, withOneMutated } from './mutations.ts'

const usage = { input_tokens: 30, output_tokens: 9 }
const CALL = { id: 'call_1', name: 'read', arguments: { path: 'a.txt' } }
const REPLY = { id: 'r1', model: 'm', text: 'On it.', reasoning: 'Hm.', tool_calls: [CALL], usage, stop: 'tool_use' }
const HISTORY = [
  { role: 'user', content: 'Read a.txt.' },
  { role: 'assistant', content: 'On it.', tool_calls: [CALL] },
  { role: 'tool', results: [{ id: CALL.id, name: CALL.name, ok: true, content: 'Empty.' }] },
]

/** Two calls of an agent, as `{ url, headers, body, reply }`. `change` is made to one request, document or event. */
function conversation(wire, { stream, side, which, change }) {
  return [HISTORY.slice(0, 1), HISTORY].map((messages, turn) => {
    const tools = [{ name: 'read', description: 'Reads.', parameters: { type: 'object' } }]
    const request = { model: 'm', system: 'Be brief.', messages, tools, stream, outputSchema: null, options: {} }
    const { url, headers, body } = wire.writeRequest(request, { baseUrl: wire.client.baseUrl, apiKey: 'dummy' })
    const changes = (part) => side === `${part} ${turn + 1}`
    const encodeReply = () => {
      const events = stream
        ? wire.encoder.events(REPLY, (text) => [text.slice(0, 3), text.slice(3)], new URL(url))
        : [{ data: JSON.stringify(wire.encoder.document(REPLY, new URL(url))) }]
      const given = events.map(({ data }) => data)
      const texts = changes('reply') ? withOneMutated(given, which, change) : given
      const framing = stream && wire.encoder.framing(new URL(url))
      const bytes = framing
        ? Buffer.concat(framing.write(events.map((it, i) => ({ ...it, data: texts[i] }))))
        : texts[0]
      return {
        texts,
        bytes: Buffer.from(bytes),
        headers: { 'content-type': framing?.contentType ?? 'application/json' },
      }
    }
    const text = JSON.stringify(body)
    return { url, headers, body: changes('request') ? mutated(text, change) : text, reply: encodeReply() }
  })
}

const sending =
  (calls) =>
  async ({ post }) => {
    const received = []
    for (const { body, url, headers } of calls) {
      received.push(Buffer.from(await (await post(body, url, headers)).arrayBuffer()).toString('latin1'))
    }
    return received
  }

/** `run(mode)` gives what the client received. */
async function expectRoundTrip(path, run) {
  for (const file of [path, goldenPath(path)]) rmSync(file, { force: true })
  const recorded = await run('record')
  expect(await run('replay')).toEqual(recorded)
  await expectReadable(path)
}

const side = fc.constantFrom('request 1', 'request 2', 'reply 1', 'reply 2')
const changeToCall = fc.record({ stream: fc.boolean(), side, which: place, change: mutation })

// These touch no file, so they can try many more places than the round trips below.
test.for(WIRES)('the readers of $name take one odd value anywhere', async (wire) => {
  await forAny(changeToCall, 1000, async (plan) => {
    for (const { url, headers, body, reply } of conversation(wire, plan)) {
      const json = asObject(parseJson(body))
      expect(wire.readRequest(new URL(url), json, headers).messages).toBeInstanceOf(Array)
      wire.withoutBookkeeping?.(json)

      const splitter = new BodySplitter(reply.headers['content-type'], true)
      const frames = [...splitter.push(reply.bytes), ...splitter.end()]
      const outcome = outcomeOf(wire, { status: 200, headers: reply.headers, frames, delays: null, end: 'complete' })
      if (!(outcome instanceof ProviderError)) expect(outcome.tool_calls).toBeInstanceOf(Array)
      stableFormOf(wire, reply.headers['content-type'], frames)
      const events = reply.texts.map((text) => asObject(parseJson(text)))
      for (const event of events) wire.fragments(event, null)
      wire.disagreement?.(events)
    }
  })
})

test.for(WIRES)('one odd value in a request or a reply of $name', async (wire) => {
  const { path, record, replay } = stubbed()
  await forAny(changeToCall, 25, async (plan) => {
    const calls = conversation(wire, plan)
    const replies = calls.map(({ reply }) => new Response(reply.bytes, reply))
    await expectRoundTrip(path, (mode) =>
      mode === 'record' ? record(replies, sending(calls)) : replay(sending(calls)),
    )
  })
})

const client = (message) => ({ by: 'client', text: JSON.stringify(message) })
const server = (message) => ({ by: 'server', text: JSON.stringify(message) })

/** The talk with one message mutated, as each message of the client's with the server's answers. */
function turnsOf(talk, { which, change }) {
  const texts = withOneMutated(
    talk.map(({ text }) => text),
    which,
    change,
  )
  const turns = []
  for (const [i, text] of texts.entries()) {
    if (talk[i].by === 'client') turns.push({ sent: text, answers: [] })
    else turns.at(-1).answers.push(text)
  }
  return turns
}

const ITEM = { type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'read', arguments: '{}' }
const RESULT = { type: 'function_call_output', call_id: 'call_1', output: 'Empty.' }
const responseEvents = (id) =>
  wireNamed('openai-responses')
    .encoder.events({ ...REPLY, id, reasoning: null }, (text) => [text])
    .map(({ data }) => server(JSON.parse(data)))

const SOCKET_TALKS = {
  '/v1/responses': [
    client({ type: 'response.create', model: 'm', input: [{ role: 'user', content: 'Read a.txt.' }] }),
    ...responseEvents('r1'),
    client({ type: 'response.create', model: 'm', previous_response_id: 'r1', input: [RESULT] }),
    ...responseEvents('r2'),
  ],
  '/v1/realtime?model=m': [
    client({
      type: 'session.update',
      session: { instructions: 'Be brief.', tools: [{ type: 'function', name: 'read' }] },
    }),
    server({ type: 'session.updated', session: { model: 'm', instructions: 'Be brief.' } }),
    client({ type: 'input_audio_buffer.append', audio: 'AAAAAAAA' }),
    server({ type: 'input_audio_buffer.committed', item_id: 'i1' }),
    server({ type: 'conversation.item.input_audio_transcription.completed', item_id: 'i1', transcript: 'Read it.' }),
    client({ type: 'response.create', response: { output_modalities: ['text'] } }),
    server({ type: 'response.created', response: { id: 'r1', output: [] } }),
    server({ type: 'response.output_text.delta', response_id: 'r1', output_index: 0, delta: 'On it.' }),
    server({ type: 'response.done', response: { id: 'r1', status: 'completed', output: [ITEM], usage } }),
    client({ type: 'conversation.item.create', item: RESULT }),
    server({ type: 'conversation.item.added', item: { id: 'i2', ...RESULT } }),
  ],
  '/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent': [
    client({ setup: { model: 'models/m', tools: [{ functionDeclarations: [{ name: 'read' }] }] } }),
    server({ setupComplete: {} }),
    client({ realtimeInput: { audio: { mimeType: 'audio/pcm', data: 'AAAAAAAA' } } }),
    server({ serverContent: { inputTranscription: { text: 'Read it.' } } }),
    client({ clientContent: { turns: [{ role: 'user', parts: [{ text: 'a.txt' }] }], turnComplete: true } }),
    server({ toolCall: { functionCalls: [{ id: 'c1', name: 'read', args: {} }] } }),
    client({ toolResponse: { functionResponses: [{ id: 'c1', name: 'read', response: { output: 'Empty.' } }] } }),
    server({ serverContent: { modelTurn: { parts: [{ text: 'Done.' }] } } }),
    server({ serverContent: { turnComplete: true }, usageMetadata: { promptTokenCount: 3, responseTokenCount: 1 } }),
  ],
}

test.for(Object.keys(SOCKET_TALKS))('one odd value in a message of the WebSocket %s', async (route) => {
  const path = newPath()
  let turns
  const { origin } = await socketServer((socket) => {
    let turn = 0
    socket.on('message', () => {
      for (const answer of turns[turn++].answers) socket.send(answer)
    })
  })
  async function talk() {
    const { socket, send, until, seen } = await connect(origin + route)
    for (const { sent, answers } of turns) await until(seen.length + answers.length, send(sent))
    return until(Infinity, socket.close(1000))
  }
  await forAny(fc.record({ which: place, change: mutation }), 50, async (plan) => {
    turns = turnsOf(SOCKET_TALKS[route], plan)
    await expectRoundTrip(path, (mode) => under(path, mode, talk))
  })
})

const rpc = (members) => ({ jsonrpc: '2.0', ...members })
const MCP_TALK = [
  client(rpc({ id: 0, method: 'initialize', params: { protocolVersion: '2025-06-18', clientInfo: { name: 'a' } } })),
  server(rpc({ id: 0, result: { protocolVersion: '2025-06-18', serverInfo: { name: 'files' } } })),
  client(rpc({ id: 1, method: 'tools/list' })),
  server(rpc({ id: 1, result: { tools: [{ name: 'read', description: 'Reads.', inputSchema: { type: 'object' } }] } })),
  client(rpc({ id: 2, method: 'tools/call', params: { name: 'read', arguments: {}, _meta: { progressToken: 2 } } })),
  server(rpc({ method: 'notifications/progress', params: { progressToken: 2, progress: 1 } })),
  server(rpc({ id: 2, result: { content: [{ type: 'text', text: 'Empty.' }], isError: false } })),
  client(rpc({ id: 3, method: 'resources/read', params: { uri: 'file:///b.txt' } })),
  server(rpc({ id: 3, error: { code: -32002, message: 'No such file.' } })),
]

test('one odd value in a message of MCP over HTTP', async () => {
  const { path, record, replay } = stubbed()
  await forAny(fc.record({ which: place, change: mutation }), 100, async (plan) => {
    const turns = turnsOf(MCP_TALK, plan)
    const calls = turns.map(({ sent }) => ({ url: 'https://files.example/mcp', body: sent }))
    const headers = { 'content-type': 'text/event-stream', 'mcp-session-id': 'one' }
    const replies = turns.map(
      ({ answers }) => new Response(answers.map((it) => `data: ${it}\n\n`).join(''), { headers }),
    )
    await expectRoundTrip(path, (mode) =>
      mode === 'record' ? record(replies, sending(calls)) : replay(sending(calls)),
    )
  })
})

/** The bridge's part is played here, since a process for each run would be too slow. */
async function overStdio(cassette, turns) {
  const [input, output] = [new PassThrough(), new PassThrough()]
  const tell = (message) => input.write(`${JSON.stringify(message)}\n`)
  const served = new McpConnection(sessionOf(cassette), { input, output }).serve()
  const heard = []
  let [sent, answered] = [0, 0]
  const next = () => tell(sent < turns.length ? { fromClient: turns[sent++].sent } : { flushed: true })
  tell({ launch: { command: 'files', args: [], env: {} } })
  next()
  for await (const line of createInterface(output)) {
    const message = JSON.parse(line)
    if (message.flush) tell({ flushed: true })
    if ('toServer' in message) for (const fromServer of turns[answered++].answers) tell({ fromServer })
    if (!('toClient' in message)) continue
    heard.push(message.toClient)
    if (heard.length < turns.slice(0, sent).flatMap(({ answers }) => answers).length) continue
    if (sent === turns.length) break
    next()
  }
  input.end()
  await served
  return heard
}

test('one odd value in a message of MCP on stdio', async () => {
  const path = newPath()
  await forAny(fc.record({ which: place, change: mutation }), 50, async (plan) => {
    const turns = turnsOf(MCP_TALK, plan)
    await expectRoundTrip(path, (mode) => withCassette(path, { mode }, (cassette) => overStdio(cassette, turns)))
  })
})
