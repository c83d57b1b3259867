// The real clients that use a WebSocket. Each is recorded from loopback, and replayed with its server stopped.
import { readFileSync } from 'node:fs'
import net from 'node:net'
import tls from 'node:tls'
import { GoogleGenAI } from '@google/genai'
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from '@openai/agents'
import { RealtimeAgent, RealtimeSession } from '@openai/agents/realtime'
import OpenAI from 'openai'
import { OpenAIRealtimeWebSocket } from 'openai/realtime/websocket'
import { OpenAIRealtimeWS } from 'openai/realtime/ws'
import { ResponsesWS } from 'openai/resources/responses/ws'
import { expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { withCassette } from '../../src/index.ts'
import { newPath, socketServer } from '../transport/channel/sockets.ts'
import { certificate, listen } from '../transport/servers.ts'
import { serve } from './serve.ts'

setTracingDisabled(true)

const KEY = 'dummy-Zq8xLm3Vt7Rk2Yp9Wd4Hs6Bn'
const SCRIPT = [{ toolCalls: [{ name: 'weather', arguments: { city: 'Oslo' } }] }, 'It rains in Oslo.']
const WEATHER = { type: 'function', name: 'weather', description: 'Looks up the weather.', parameters: {} }
const weather = tool({ ...WEATHER, parameters: z.object({ city: z.string() }), execute: () => 'rain' })
const outputFor = ({ call_id }) => ({ type: 'function_call_output', call_id, output: 'rain' })

async function expectReplay(stop, api_schema, agent) {
  const path = newPath()
  const run = (mode) => withCassette(path, { mode }, async (cassette) => [await agent(), await cassette.report()])
  const recorded = await run('record')
  await stop()
  const [answer, report] = await run('replay')
  expect([answer, report]).toEqual(recorded)
  expect(answer).toBe('It rains in Oslo.')
  expect(report).toMatchObject({ api_schema, status: 'completed', final_message: answer, turns: 2 })
  expect(report.tool_calls).toMatchObject([{ name: 'weather', args: { city: 'Oslo' }, ok: true }])
  expect(readFileSync(path, 'utf8')).toContain('method: SEND')
  expect(readFileSync(path, 'utf8')).not.toContain(KEY)
}

/** The `openai` package opens a Realtime socket only over TLS. */
async function behindTls(server) {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0')
  onTestFinished(() => void vi.unstubAllEnvs())
  const front = tls.createServer(certificate(), (client) => {
    const back = net.connect(Number(new URL(server.url).port), '127.0.0.1')
    for (const socket of [client, back]) socket.on('error', () => {})
    client.pipe(back).pipe(client)
  })
  return listen(front, 'https')
}

test('openai: Responses', async () => {
  const server = await serve(SCRIPT)
  await expectReplay(server.close, 'openai-responses', async () => {
    const socket = new ResponsesWS(new OpenAI({ baseURL: server.baseUrl('openai-responses'), apiKey: KEY }))
    const ask = (body) => {
      socket.send({ type: 'response.create', model: 'm', tools: [WEATHER], ...body })
      return new Promise((resolve) => socket.once('response.completed', ({ response }) => resolve(response)))
    }
    const first = await ask({ input: 'Weather in Oslo?' })
    const second = await ask({ previous_response_id: first.id, input: first.output.map(outputFor) })
    socket.close()
    return second.output[0].content[0].text
  })
})

test.for([
  ['ws', OpenAIRealtimeWS],
  ['the global class', OpenAIRealtimeWebSocket],
])('openai: Realtime over %s', async ([, Realtime]) => {
  const front = await behindTls(await serve(SCRIPT))
  await expectReplay(front.stop, 'openai-realtime', async () => {
    const socket = new Realtime({ model: 'm' }, new OpenAI({ baseURL: `${front.origin}/v1`, apiKey: KEY }))
    const next = (type) => new Promise((resolve) => socket.once(type, resolve))
    const ask = async (item) => {
      socket.send({ type: 'conversation.item.create', event_id: crypto.randomUUID(), item })
      socket.send({ type: 'response.create' })
      return (await next('response.done')).response.output[0]
    }
    await next('session.created')
    socket.send({ type: 'session.update', session: { type: 'realtime', tools: [WEATHER] } })
    const call = await ask({ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Oslo?' }] })
    const { content } = await ask(outputFor(call))
    socket.close()
    return content[0].transcript
  })
})

test('the Agents SDK: Responses', async () => {
  const server = await serve(SCRIPT)
  await expectReplay(server.close, 'openai-responses', async () => {
    const baseURL = server.baseUrl('openai-responses')
    const modelProvider = new OpenAIProvider({ baseURL, apiKey: KEY, useResponsesWebSocket: true })
    const agent = new Agent({ name: 'Forecaster', model: 'm', tools: [weather] })
    const { finalOutput } = await new Runner({ modelProvider, tracingDisabled: true }).run(agent, 'Weather in Oslo?')
    await modelProvider.close()
    return finalOutput
  })
})

test('the Agents SDK: Realtime', async () => {
  const server = await serve(SCRIPT)
  await expectReplay(server.close, 'openai-realtime', async () => {
    const agent = new RealtimeAgent({ name: 'Forecaster', tools: [weather] })
    const session = new RealtimeSession(agent, { transport: 'websocket', model: 'm', tracingDisabled: true })
    await session.connect({ apiKey: KEY, url: `${server.url.replace('http', 'ws')}/v1/realtime?model=m` })
    session.sendMessage('Weather in Oslo?')
    const answer = await new Promise((resolve) => session.on('agent_end', (_, __, text) => text && resolve(text)))
    session.close()
    return answer
  })
})

test('@google/genai: Live, with the audio cut another way each time', async () => {
  const server = await socketServer((socket) => {
    const send = (message) => socket.send(Buffer.from(JSON.stringify(message, null, 2)))
    socket.on('message', (data) => {
      const { setup, realtimeInput, toolResponse } = JSON.parse(data)
      if (setup) send({ setupComplete: {} })
      if (realtimeInput?.audioStreamEnd) {
        send({ serverContent: { inputTranscription: { text: 'Weather in Oslo?' } } })
        send({ toolCall: { functionCalls: [{ id: 'call_1', name: 'weather', args: { city: 'Oslo' } }] } })
      }
      if (!toolResponse) return
      send({ serverContent: { modelTurn: { parts: [{ inlineData: { mimeType: 'audio/pcm', data: 'AAAA' } }] } } })
      for (const text of ['It rains', ' in Oslo.']) send({ serverContent: { outputTranscription: { text } } })
      send({ serverContent: { turnComplete: true }, usageMetadata: { promptTokenCount: 9, responseTokenCount: 4 } })
    })
  })
  const speech = Buffer.from(Array.from({ length: 3200 }, (_, i) => i % 251))
  const sizes = [320, 1000]
  await expectReplay(server.stop, 'gemini-live', async () => {
    const ai = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl: server.origin.replace('ws', 'http') } })
    const done = Promise.withResolvers()
    let said = ''
    const onmessage = ({ toolCall, serverContent }) => {
      const functionResponses = toolCall?.functionCalls.map(({ id, name }) => ({ id, name, response: { sky: 'rain' } }))
      if (functionResponses) session.sendToolResponse({ functionResponses })
      said += serverContent?.outputTranscription?.text ?? ''
      if (serverContent?.turnComplete) done.resolve(said)
    }
    const session = await ai.live.connect({ model: 'm', callbacks: { onmessage, onclose: () => done.resolve() } })
    for (let at = 0, size = sizes.shift(); at < speech.length; at += size) {
      const data = speech.toString('base64', at, at + size)
      session.sendRealtimeInput({ audio: { data, mimeType: 'audio/pcm;rate=16000' } })
    }
    session.sendRealtimeInput({ audioStreamEnd: true })
    return done.promise.finally(() => session.close())
  })
})
