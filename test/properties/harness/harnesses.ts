// A small hand-written agent on Chat Completions, with a switch for each bug that such agents have.
import { join } from 'node:path'
import { withCassette } from '../../../src/recorder/with-cassette.ts'
import { startScriptedServer } from '../../../src/wire/scripted-server.ts'
import { tempDir } from '../../support/temp-dir.ts'

export const SCRIPT = [
  {
    reasoning: 'Two files are needed.',
    text: 'Écrivons-les.',
    toolCalls: [
      { name: 'write_file', arguments: { path: 'menu.txt', content: 'Crème brûlée, 8 € 🍮' } },
      { name: 'write_file', arguments: { path: 'hours.txt', content: 'Open from nine' } },
    ],
  },
  'Voilà: the menu and the hours are written ☃.',
]

/** Records `run(baseUrl, cassette)` from a scripted server, which then stops. `agent` is the same run for a replay. */
export async function record(wire, run, script = SCRIPT, serverOptions = {}) {
  const server = await startScriptedServer(script, serverOptions)
  const baseUrl = server.baseUrl(wire)
  const path = join(tempDir(), 'agent.yaml')
  const agent = (cassette) => run(baseUrl, cassette)
  const result = await withCassette(path, { mode: 'record' }, agent).finally(server.close)
  return { path, baseUrl, agent, result }
}

async function* linesOf(response, bugs) {
  const decoder = new TextDecoder()
  const reader = response.body.getReader()
  let rest = ''
  for (;;) {
    const { done, value } = await reader.read().catch((error) => {
      if (bugs.hangsOnReset) return new Promise(() => {})
      throw error
    })
    if (done && !bugs.readsPastTheEnd) return
    if (done) continue
    const text = bugs.decodesEachChunk ? new TextDecoder().decode(value) : decoder.decode(value, { stream: true })
    if (bugs.oneEventPerChunk) {
      yield text.trim()
      continue
    }
    const lines = (rest + text).split(bugs.splitsOnBlankLf ? '\n\n' : /\r?\n/)
    rest = lines.pop()
    yield* lines
  }
}

async function ask(baseUrl, messages, bugs) {
  const body = JSON.stringify({ model: 'scripted', stream: true, messages })
  const response = await fetch(`${baseUrl}/chat/completions`, { method: 'POST', body })
  if (!response.ok && !bugs.ignoresStatus) throw new Error(`HTTP ${response.status}`)
  const turn = { role: 'assistant', content: '', tool_calls: [] }
  let finished = false
  for await (const line of linesOf(response, bugs)) {
    if (line === '' || (line.startsWith(':') && !bugs.chokesOnComments)) continue
    if (line === 'data: [DONE]') return turn
    const chunk = JSON.parse(line.replace(/^data: /, ''))
    if (chunk.error && !bugs.ignoresErrors) throw new Error(chunk.error.message)
    const { delta = {}, finish_reason } = chunk.choices?.[0] ?? {}
    finished ||= Boolean(finish_reason)
    turn.content += delta.content ?? ''
    for (const { index, id, function: sent } of delta.tool_calls?.slice(0, bugs.firstCallOnly ? 1 : Infinity) ?? []) {
      turn.tool_calls[index] ??= { id, type: 'function', function: { name: sent.name, arguments: '' } }
      turn.tool_calls[index].function.arguments += sent.arguments
    }
  }
  const forgiven = turn.tool_calls.length > 0 ? bugs.runsCutCalls : bugs.takesCutForSuccess || bugs.ignoresStatus
  if (!finished && !forgiven) throw new Error('The stream was cut.')
  return turn
}

function parseLeniently(text) {
  for (const ending of ['', '"}', '}']) {
    try {
      return JSON.parse(text + ending)
    } catch {}
  }
  return {}
}

export async function agent(baseUrl, bugs = {}, writeFile = async ({ content }) => `Wrote ${content}`) {
  const messages = [{ role: 'user', content: 'Write the menu and the hours.' }]
  for (;;) {
    const turn = await ask(baseUrl, messages, bugs)
    if (turn.tool_calls.length === 0) return turn.content
    if (bugs.dropsLaterCalls) turn.tool_calls.length = 1
    messages.push(turn)
    for (const { id, function: call } of turn.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: await writeFile(parseLeniently(call.arguments)) })
    }
  }
}

/** Each bug, the kind of problem that it is found as, and the variation that finds it. */
export const BUGS = [
  ['decodesEachChunk', /request|result/, /a chunk ends in event \d+, inside the character "."/u],
  ['oneEventPerChunk', /threw/, /a chunk ends in event|events \d+ and \d+ arrive in one chunk/],
  ['chokesOnComments', /threw/, /": keep-alive" comes before event \d+$/],
  ['firstCallOnly', /rule/, /call 1: neighbouring deltas are merged/],
  ['runsCutCalls', /partial-call/, /call 1: the stream ends after event \d+, inside the arguments of write_file/],
  ['takesCutForSuccess', /result/, /the stream ends/],
  ['ignoresErrors', /partial-call|result/, /an overload error comes inside the 200/],
  ['hangsOnReset', /hang/, /the connection is reset after event/],
  ['readsPastTheEnd', /hang/, /the stream ends/],
  ['splitsOnBlankLf', /threw/, /lines end in CRLF/],
  ['ignoresStatus', /result/, /HTTP 429/],
]

/** What a promise rejects with. It fails the test if it resolves. */
export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, and got ${JSON.stringify(value)}`)),
    (error) => error,
  )
