import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { readCassette } from '../../../src/cassette/file.ts'
import { openaiRealtime } from '../../../src/wire/sockets/protocols.ts'
import { answering, connect, newPath, recordAndReplay, under } from '../../transport/channel/sockets.ts'

const SPEECH = Buffer.from(Array.from({ length: 6000 }, (_, i) => i % 251))
const appending = (from, to) => ({ type: 'input_audio_buffer.append', audio: SPEECH.toString('base64', from, to) })
const spoken = (transcript) => [{ type: 'message', role: 'assistant', content: [{ type: 'output_audio', transcript }] }]
const response = (id, more) => [
  { type: 'response.created', response: { id } },
  { type: 'response.done', response: { id, status: 'completed', ...more } },
]
const transcribed = (transcript) => ({
  type: 'conversation.item.input_audio_transcription.completed',
  item_id: 'item_1',
  transcript,
})

/** A server with voice detection, which answers once it has all of `SPEECH`. */
function listening() {
  let heard = 0
  return answering((text) => {
    heard += Buffer.from(JSON.parse(text).audio, 'base64').length
    const usage = { input_tokens: 20, output_tokens: 5, input_token_details: { cached_tokens: 8 } }
    const committed = { type: 'input_audio_buffer.committed', item_id: 'item_1' }
    return heard < SPEECH.length
      ? []
      : [committed, ...response('resp_1', { output: spoken('Hello.'), usage }), transcribed('Hi.')]
  })
}

const speaking =
  (server, size, speech = SPEECH) =>
  async (cassette) => {
    const { send, until, socket } = await connect(`${server.origin}/v1/realtime?model=m`)
    for (let at = 0; at < speech.length; at += size) {
      const audio = speech.toString('base64', at, at + size)
      send({ type: 'input_audio_buffer.append', event_id: crypto.randomUUID(), audio })
    }
    if (speech.length < SPEECH.length) return
    await until(4)
    socket.close()
    return [await cassette.report(), await cassette.calls()]
  }

describe('audio', () => {
  test('is one entry, and matches however it is cut', async () => {
    const server = await listening()
    const { path, recorded } = await recordAndReplay(server, speaking(server, 500))
    expect(readCassette(path).entries[1].request.json.audio).toMatch(/^6000 bytes, sha256 /)
    for (const size of [7, 4096, 6000])
      expect((await under(path, 'replay', speaking(server, size)))[0]).toEqual(recorded[0])

    const [report, [call]] = recorded
    expect(report).toMatchObject({ api_schema: 'openai-realtime', final_message: 'Hello.', turns: 1 })
    expect(report.usage).toMatchObject({ input_tokens: 12, cache_read_tokens: 8, output_tokens: 5 })
    expect(call.messages).toEqual([{ role: 'user', content: 'Hi.' }])
  })

  test('gets what the server said in the middle of it after the same byte', async () => {
    const server = await answering(() => [{ type: 'heard' }])
    const { path } = await recordAndReplay(server, async () => {
      const { send, until } = await connect(`${server.origin}/v1/realtime?model=m`)
      for (const i of [1, 2]) await until(i, send(appending(3000 * i - 3000, 3000 * i)))
    })
    const counts = await under(path, 'replay', async () => {
      const { send, until, seen } = await connect(`${server.origin}/v1/realtime?model=m`)
      send(appending(0, 2999))
      for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate)
      return [seen.length, (await until(2, send(appending(2999, 6000)))).length]
    })
    expect(counts).toEqual([0, 2])
  })

  test('misses if a byte differs, or some are lacking', async () => {
    const server = await listening()
    const { path } = await recordAndReplay(server, speaking(server, 500))
    const replay = (speech) => under(path, 'replay', speaking(server, 700, speech))
    await expect(replay(Buffer.from(SPEECH.with(5, 0)))).rejects.toThrow(/changed at audio/)
    await expect(replay(SPEECH.subarray(0, 5000))).rejects.toThrow(/- +6000 bytes.*\+ +5000 bytes/s)
  })
})

test.each([
  ['an error', () => [{ type: 'error', error: { message: 'Wrong key.' } }]],
  ['a close', (_, socket) => socket.close(3000, 'Wrong key.')],
])('a session that ends in %s before any turn has failed, and replaces no good cassette', async (_, answer) => {
  const [good, bad, path] = [await listening(), await answering(answer), newPath()]
  await under(path, 'record', speaking(good, 6000))
  const before = readFileSync(path, 'utf8')
  let report
  const failing = async (cassette) => {
    const { send, until } = await connect(`${bad.origin}/v1/realtime?model=m`)
    await until(1, send({ type: 'session.update' }))
    report = await cassette.report()
  }
  await expect(under(path, 'record', failing)).rejects.toThrow('Wrong key')
  expect(report).toMatchObject({ status: 'model_error' })
  expect(readFileSync(path, 'utf8')).toBe(before)
})

describe('turns', () => {
  const turnsOf = (...messages) =>
    openaiRealtime.turns(
      new URL('https://api.openai.com/v1/realtime?model=m'),
      messages.flat().map((message) => ({ by: /create$|update$/.test(message.type) ? 'client' : 'server', message })),
    )

  test('a response outside the conversation is not gone on from', () => {
    const turns = turnsOf(
      response('a'),
      { type: 'response.create', response: { conversation: 'none', instructions: 'Classify.' } },
      response('b'),
      response('c'),
    )
    expect(turns.map(({ body }) => [body.instructions, body.previous_response_id])).toEqual([
      [undefined, undefined],
      ['Classify.', undefined],
      [undefined, 'a'],
    ])
  })

  test('an error is a failed turn only if no response follows', () => {
    const [create, error] = [{ type: 'response.create' }, { type: 'error', error: {} }]
    const lastEvents = (...messages) => turnsOf(...messages).map(({ events }) => events.at(-1).type)
    expect(lastEvents(create, error, response('a'))).toEqual(['response.done'])
    expect(lastEvents(create, error, create, response('a'))).toEqual(['error', 'response.done'])
  })

  test('a session that only transcribes has a turn for each transcript', () => {
    const [{ events }] = turnsOf(transcribed('Hi.'))
    expect(events[0].response.output[0].content).toEqual([{ type: 'output_text', text: 'Hi.' }])
  })
})
