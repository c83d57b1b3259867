import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { reportOf } from '../../../src/agent/report-of.ts'
import { readCassette } from '../../../src/cassette/file.ts'
import { readCompletion, startScriptedServer, withScript } from '../../../src/index.ts'
import { injectFault } from '../../../src/properties/index.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { answering, connect, newPath, recordAndReplay, under } from '../../transport/channel/sockets.ts'

const SCRIPT = [{ toolCalls: [{ name: 'read', arguments: { path: 'a.js' } }] }, 'It is empty.']

async function scripted(script = SCRIPT, options = {}) {
  const server = await startScriptedServer(script, { ids: 'deterministic', ...options })
  onTestFinished(server.close)
  return server
}

/** Gives a function that makes a call on a new socket, and resolves with the last event of its lane. */
async function overSocket(origin) {
  const { socket, send } = await connect(`${origin}/v1/responses`)
  return (body) =>
    new Promise((resolve) => {
      const listener = (data) => {
        const event = JSON.parse(Buffer.from(data))
        if (event.stream_id !== body.stream_id || !/error|completed/.test(event.type)) return
        socket.off('message', listener)
        resolve(event.response ?? event)
      }
      socket.on('message', listener)
      send({ type: 'response.create', ...body })
    })
}

const overHttp = (origin) => async (body) => {
  const response = await fetch(`${origin}/v1/responses`, {
    method: 'POST',
    body: JSON.stringify({ ...body, stream: true }),
  })
  const { id, native } = await readCompletion('openai-responses', response)
  return { id, output: native.message }
}

const agent =
  (server, way, { instructions = 'Be brief.', output = 'nothing', warmUp = false } = {}) =>
  async (cassette) => {
    const ask = await way(server.url)
    const setup = { model: 'm', instructions, tools: [{ type: 'function', name: 'read', parameters: {} }] }
    const input = [{ role: 'user', content: 'What is in a.js?' }]
    const warm = warmUp && (await ask({ ...setup, input, generate: false }))
    const first = await ask({ ...setup, ...(warm ? { input: [], previous_response_id: warm.id } : { input }) })
    const results = first.output.map(({ call_id }) => ({ type: 'function_call_output', call_id, output }))
    await ask({ ...setup, previous_response_id: first.id, input: results })
    return cassette.report()
  }

async function recorded(way, options) {
  const server = await scripted()
  const { path, replayed } = await recordAndReplay(server, agent(server, way, options))
  const replay = (changes) => under(path, 'replay', agent(server, way, changes))
  return {
    server,
    path,
    replay,
    report: JSON.parse(JSON.stringify(replayed).replace(/"ttft_ms":[\d.]+/g, '"ttft_ms":0')),
  }
}

test('the Report and an explained miss are those of the same run over HTTP', async () => {
  const [socket, http] = [await recorded(overSocket), await recorded(overHttp)]
  expect(socket.report).toMatchObject({ turns: 2, final_message: 'It is empty.' })
  expect(socket.report).toEqual(http.report)
  expect((await recorded(overSocket, { warmUp: true })).report).toEqual(http.report)

  const explained = ({ replay }) => replay({ output: 'code' }).catch(({ message }) => message.replace(/\(call .*/, ''))
  expect(await explained(socket)).toMatch(/changed.*- +nothing.*\+ +code/s)
  expect(await explained(socket)).toBe(await explained(http))
})

test('an edited prompt can be accepted', async () => {
  const { path, replay } = await recorded(overSocket)
  const staged = tempDir()
  vi.stubEnv('RESPOOL_ACCEPT_DIR', staged)
  await replay({ instructions: 'Be kind.' }).finally(() => vi.unstubAllEnvs())
  writeFileSync(path, JSON.parse(readFileSync(join(staged, readdirSync(staged)[0]), 'utf8')).text)
  expect(await replay({ instructions: 'Be kind.' })).toMatchObject({ turns: 2 })
})

test('an update dials only for the call that changed', async () => {
  const [server, path] = [await scripted([...SCRIPT, 'It has code.']), newPath()]
  await under(path, 'record', agent(server, overSocket))
  const changed = agent(server, overSocket, { output: 'code' })
  await under(path, 'update', changed)
  expect(server.requests).toHaveLength(3)
  await server.close()
  expect(await under(path, 'replay', changed)).toMatchObject({ turns: 2, final_message: 'It has code.' })
})

test('an update says to record afresh if the server has forgotten the reply before', async () => {
  const forgotten = { error: { status: 400, message: 'Previous response not found.' } }
  const [server, path] = [await scripted([...SCRIPT, forgotten]), newPath()]
  await under(path, 'record', agent(server, overSocket))
  await expect(under(path, 'update', agent(server, overSocket, { output: 'code' }))).rejects.toThrow(
    /no longer has.*afresh/s,
  )
})

test('lanes run side by side, in any order and under any ids', async () => {
  const server = await scripted(({ messages }) => `You said ${messages[0].content}, and that is all.`, { delayMs: 1 })
  const asking = (texts) => async () => {
    const ask = await overSocket(server.url)
    const replies = await Promise.all(texts.map((input) => ask({ model: 'm', input, stream_id: crypto.randomUUID() })))
    return replies.map(({ output }) => output[0].content[0].text)
  }
  const { path, recorded } = await recordAndReplay(server, asking(['one', 'two']))
  expect(recorded).toEqual(['You said one, and that is all.', 'You said two, and that is all.'])
  expect(await under(path, 'replay', asking(['two', 'one']))).toEqual(recorded.toReversed())
})

test('calls that are sent at once in one lane each keep their own reply', async () => {
  const server = await scripted(['First.', 'Second.'], { delayMs: 1 })
  const { replayed } = await recordAndReplay(server, async (cassette) => {
    const { socket, send } = await connect(`${server.url}/v1/responses`)
    for (const input of ['a', 'b']) send({ type: 'response.create', model: 'm', input })
    let left = 2
    await new Promise((resolve) =>
      socket.on('message', (data) => /response.completed/.test(Buffer.from(data)) && --left === 0 && resolve()),
    )
    return (await cassette.calls()).map(({ completion }) => completion.text)
  })
  expect(replayed).toEqual(['First.', 'Second.'])
})

test('a reply that the client leaves is a cancelled run, and one that drops a failed one', async () => {
  const statusAfter = async (leave) => {
    const server = await answering((_, socket) =>
      socket.send('{"type":"response.output_text.delta","delta":"Hi"}', () => leave || socket.terminate()),
    )
    const { path } = await recordAndReplay(server, async () => {
      const { socket, send, until } = await connect(`${server.origin}/v1/responses`)
      await until(1, send({ type: 'response.create', model: 'm', input: 'a' }))
      await until(Infinity, leave && socket.close())
    })
    return (await reportOf(readCassette(path).entries)).status
  }
  expect([await statusAfter(true), await statusAfter(false)]).toEqual(['cancelled', 'model_error'])
})

test('an injected cut ends the socket, so that no client waits for ever', async () => {
  const { server, path } = await recorded(overSocket)
  const seen = await under(path, 'replay', async (cassette) => {
    injectFault(cassette, { kind: 'cut', call: 2, after: 2 })
    const { send, until } = await connect(`${server.url}/v1/responses`)
    return until(Infinity, send(readCassette(path).entries[1].request.json))
  })
  expect(seen.slice(2)).toEqual([{ code: 1006, reason: '' }])
})

test('a cassette that was recorded over HTTP tells a socket to fall back', async () => {
  const { server, path } = await recorded(overHttp)
  let refusal
  const fallingBack = (origin) =>
    overSocket(origin).catch((error) => {
      refusal = error.message
      return overHttp(origin)
    })
  expect(await under(path, 'replay', agent(server, fallingBack))).toMatchObject({ turns: 2 })
  expect(refusal).toContain('426')
})

test('`withScript` answers its calls, and refuses a Realtime session', async () => {
  const server = await scripted([])
  expect(await withScript(SCRIPT, agent(server, overSocket))).toMatchObject({ final_message: 'It is empty.' })
  const realtime = () => connect(`${server.url}/v1/realtime?model=m`).catch(() => {})
  await expect(withScript([], realtime)).rejects.toThrow('a script answers only chat calls')
})

test.each([undefined, 'a'])('a response that the server starts after a steer is a turn, in lane %s', async (lane) => {
  const event = (type, rest) => ({ type: `response.${type}`, stream_id: lane, ...rest })
  const ended = (status, id, text) => {
    const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }]
    return event(status, { response: { id, status, output, usage: { input_tokens: 5, output_tokens: 2 } } })
  }
  const created = (id) => event('created', { response: { id, status: 'in_progress', output: [] } })
  const server = await answering((text) =>
    text.includes('response.create')
      ? [created('r1')]
      : [
          event('steer.accepted'),
          ended('incomplete', 'r1', 'Hello'),
          created('r2'),
          ended('completed', 'r2', 'Salut.'),
        ],
  )
  const { recorded, replayed } = await recordAndReplay(server, async (cassette) => {
    const { send, until } = await connect(`${server.origin}/v1/responses`)
    await until(1, send(event('create', { model: 'm', input: 'Greet me.' })))
    await until(5, send({ type: 'response.steer', previous_response_id: 'r1', input: 'In French.' }))
    return cassette.report()
  })
  for (const report of [recorded, replayed]) expect(report).toMatchObject({ turns: 2, final_message: 'Salut.' })
})
