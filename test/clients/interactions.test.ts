// What is special about Gemini's Interactions API: one reply may take several exchanges, and the server holds the history.
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { GoogleGenAI } from '@google/genai'
import { expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { apiKey, model } from './task.ts'

/** Records `run` against a server that gives these replies in order, and checks that a replay gives the same. */
async function recorded(replies, run) {
  const server = createServer(async (request, response) => {
    await request.toArray()
    const reply = replies.shift()
    response.setHeader('content-type', Array.isArray(reply) ? 'text/event-stream' : 'application/json')
    const frame = (event) => `event: ${event.event_type}\ndata: ${JSON.stringify(event)}\n\n`
    response.end(Array.isArray(reply) ? reply.map(frame).join('') : JSON.stringify(reply))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const folder = mkdtempSync(join(tmpdir(), 'respool-interactions-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const path = join(folder, 'run.yaml')
  const baseUrl = `http://127.0.0.1:${server.address().port}`
  const { interactions } = new GoogleGenAI({ apiKey, httpOptions: { baseUrl } })
  const play = (mode) =>
    withCassette(path, { mode }, async (cassette) => ({
      said: await run(interactions),
      report: await cassette.report(),
    }))
  const result = await play('record').finally(() => server.close().closeAllConnections())
  return { ...result, file: readFileSync(path, 'utf8'), replayed: await play('replay') }
}

const usage = { total_input_tokens: 10, total_output_tokens: 5 }
const step = (type, text) => ({ type, content: [{ type: 'text', text }] })
const interaction = (id, status, members = {}) => ({ id, object: 'interaction', model, status, ...members })
const answer = (id, text, status = 'completed') =>
  interaction(id, status, { usage, steps: [step('model_output', text)] })

const created = (id) => ({ event_type: 'interaction.created', interaction: interaction(id, 'in_progress') })
const opened = { event_type: 'step.start', index: 0, step: { type: 'model_output' } }
const piece = (text, event_id?) => ({ event_type: 'step.delta', index: 0, delta: { type: 'text', text }, event_id })
const completed = (id, status = 'completed', members = {}) => ({
  event_type: 'interaction.completed',
  interaction: interaction(id, status, { usage, ...members }),
})
const textOf = async (events) => (await Array.fromAsync(await events)).map(({ delta }) => delta?.text ?? '').join('')

function expectOneTurn({ said, report, replayed }, text, calls = 1) {
  expect(said).toBe(text)
  expect(report).toMatchObject({
    status: 'completed',
    turns: 1,
    final_message: text,
    stop_reason: 'end_turn',
    usage: { input_tokens: 10 * calls, output_tokens: 5 * calls },
  })
  expect(replayed).toEqual({ said, report })
}

test('a background interaction is answered by its last poll', async () => {
  const done = interaction('v1_a', 'completed', {
    usage,
    steps: [step('user_input', 'Hi'), step('model_output', 'Done.')],
  })
  const replies = [interaction('v1_a', 'queued'), answer('v1_a', 'Do', 'in_progress'), done]
  const run = await recorded(replies, async (interactions) => {
    let reply = await interactions.create({ agent: 'research', input: 'Hi', background: true })
    while (reply.status !== 'completed') reply = await interactions.get(reply.id)
    return reply.output_text
  })
  expectOneTurn(run, 'Done.')
})

test('a stream that is resumed twice is one reply', async () => {
  const timeout = { event_type: 'error', error: { code: 'gateway_timeout', message: 'Deadline expired.' } }
  const replies = [
    [created('v1_a'), opened, piece('One, ', 'e1'), timeout],
    [piece('two, ', 'e2')],
    [piece('three.', 'e3'), completed('v1_a')],
  ]
  const run = await recorded(replies, async (interactions) => {
    let text = await textOf(interactions.create({ agent: 'research', input: 'Hi', background: true, stream: true }))
    for (const last_event_id of ['e1', 'e2'])
      text += await textOf(interactions.get('v1_a', { stream: true, last_event_id }))
    return text
  })
  expectOneTurn(run, 'One, two, three.')
})

test.each([true, false])("the SDK's continuation is one answer (store: %s)", async (store) => {
  const paused = { continuation_token: 'dG9rZW4tb25l' }
  const first = { ...answer('v1_a', 'First half, ', 'requires_continuation'), ...paused }
  const ask = (interactions, stream) => interactions.create({ model, input: 'Hi', store, stream })
  const whole = await recorded(
    [first, answer('v1_b', 'second half.')],
    async (it) => (await ask(it, false)).output_text,
  )
  expectOneTurn(whole, 'First half, second half.', 2)

  const hops = [
    [created('v1_a'), opened, piece('First half, '), completed('v1_a', 'requires_continuation', paused)],
    [created('v1_b'), opened, piece('second half.'), completed('v1_b')],
  ]
  expectOneTurn(await recorded(hops, (it) => textOf(ask(it, true))), 'First half, second half.', 2)
})

test('a chain is one conversation, and its labels may differ on replay', async () => {
  const { report, replayed } = await recorded(
    [answer('v1_a', 'Hello.'), answer('v1_b', 'Bye.')],
    async (interactions) => {
      const labels = { run: String(Math.random()) }
      const { id } = await interactions.create({ model, input: 'Hi', labels })
      await interactions.create({ model, input: 'Go away', labels, previous_interaction_id: id })
    },
  )
  expect(report).toMatchObject({ status: 'completed', turns: 2, final_message: 'Bye.' })
  expect(replayed.report).toEqual(report)
})

test('a key that is cut across events is not stored', async () => {
  const [head, tail] = ['AIzaSyD4k9Qw7', 'Lm2Xc8Vb1Nt5Rz3Hj6Pf0Ge9Ua']
  const events = [
    created('v1_a'),
    { ...opened, step: step('model_output', `Use ${head}`) },
    piece(tail),
    completed('v1_a'),
  ]
  const { file } = await recorded([events], (it) => textOf(it.create({ model, input: 'Hi', stream: true })))
  expect(file).toContain('Use ')
  expect([file.includes(head), file.includes(tail)]).toEqual([false, false])
})
