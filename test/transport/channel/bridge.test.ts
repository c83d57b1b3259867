import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import http from 'node:http'
import { Validator } from '@cfworker/json-schema'
import { describe, expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import schema from '../../../docs/cassette.schema.json' with { type: 'json' }
import { withCassette } from '../../../src/index.ts'
import { Guard } from '../../../src/runner/guard.ts'
import { intercept } from '../../../src/transport/intercept.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { certificate, listen, live, MODEL } from '../servers.ts'
import { answering, CLIENTS, connect, newPath, recordAndReplay, socketServer, under } from './sockets.ts'

const KEY = 'Zq8xLm3Vt7Rk2Yp9Wd4Hs6Bn1Cf5Gj0A'
const echo = (options = {}) => answering((text) => [`got ${text}`], options)

/** Sends each text once the one before has had its answer. */
const saying = (server, texts) => async () => {
  const { send, until, seen } = await connect(`${server.origin}/talk`)
  for (const [i, text] of texts.entries()) await until(i + 1, send(text))
  return [...seen]
}

describe.each(Object.entries(CLIENTS))('with the %s client', (_, Client) => {
  test('frames of each kind, the subprotocol and the close code are replayed', async () => {
    const server = await socketServer((socket) => {
      socket.send('hello\r\n')
      socket.on('message', (data, binary) =>
        `${data}` === 'bye' ? socket.close(4001, 'Done') : socket.send(data, { binary }),
      )
    })
    const { path, recorded, replayed } = await recordAndReplay(server, async () => {
      const { socket, send, until } = await connect(`${server.origin}/talk`, { Client, protocols: ['v2', 'v1'] })
      await until(1)
      for (const message of ['{"type":"a"}', '', Buffer.from([0, 255]), Buffer.from('{}'), 'bye']) send(message)
      return [socket.protocol, ...(await until())]
    })
    expect(recorded).toEqual([
      'v2',
      'hello\r\n',
      '{"type":"a"}',
      '',
      [0, 255],
      [123, 125],
      { code: 4001, reason: 'Done' },
    ])
    expect(replayed).toEqual(recorded)
    expect(new Validator(schema).validate(parse(readFileSync(path, 'utf8'))).errors).toEqual([])
  })

  test('a socket that drops gives its messages, and then drops', async () => {
    const server = await answering((_, socket) => socket.send('half', () => socket.terminate()))
    const { recorded, replayed } = await recordAndReplay(server, async () => {
      const { send, until } = await connect(server.origin, { Client })
      return until(Infinity, send('go'))
    })
    expect(recorded).toEqual(['half', { code: 1006, reason: '' }])
    expect(replayed).toEqual(recorded)
  })

  test("the client's close reaches the server, and is answered on replay", async () => {
    const closed = Promise.withResolvers()
    const server = await socketServer((socket) => socket.on('close', (...args) => closed.resolve(args.join())))
    const { replayed } = await recordAndReplay(server, async () => {
      const { socket, until } = await connect(server.origin, { Client })
      return until(Infinity, socket.close(4002, 'Enough'))
    })
    expect(await closed.promise).toBe('4002,Enough')
    expect(replayed).toEqual([{ code: 4002, reason: 'Enough' }])
  })

  test('a last message that nothing waits for is recorded, and is asked of the replay', async () => {
    const server = await answering(() => [])
    const agent = (text) => async () => {
      const { socket, send } = await connect(server.origin, { Client })
      if (text) send(text)
      socket.close()
    }
    const { path } = await recordAndReplay(server, agent('last'))
    await expect(under(path, 'replay', agent(''))).rejects.toMatchObject({ code: 'unused' })
  })

  test("a call from the client's listener belongs to the cassette", async () => {
    const [server, model] = [await socketServer((socket) => socket.send('now')), await live()]
    const { path } = await recordAndReplay(server, async () => {
      const socket = new Client(server.origin)
      await new Promise(
        (resolve) => (socket.onmessage = () => resolve(fetch(model.origin + MODEL).then((it) => it.text()))),
      )
    })
    expect(readFileSync(path, 'utf8')).toContain(MODEL)
  })

  test('over TLS', async () => {
    vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0')
    const server = await echo({ tls: certificate() })
    const { replayed } = await recordAndReplay(server, async () => {
      const { send, until } = await connect(server.origin, { Client })
      return until(1, send('a'))
    }).finally(() => vi.unstubAllEnvs())
    expect(replayed).toEqual(['got a'])
  })

  test("the guard refuses a model's socket, and lets the app's own through", async () => {
    const server = await echo()
    const guard = new Guard({}, 'in a test', 'Take a cassette.')
    await intercept(guard, async () => {
      const { send, until, socket } = await connect(`${server.origin}/realtime`, { Client })
      expect(await until(1, send('a'))).toEqual(['got a'])
      socket.close()
      expect(guard.failure).toBeUndefined()
      await expect(connect(`${server.origin}/v1/realtime?model=m`, { Client })).rejects.toThrow()
    })
    expect(guard.failure.message).toMatch(/A model was called in a test: OPEN .*\/v1\/realtime/)
    expect(server.connections()).toBe(1)
  })
})

test("the app's own socket is not in the cassette", async () => {
  const [server, model, path] = [await echo(), await live(), newPath()]
  const agent = async () => [await saying(server, ['a'])(), await (await fetch(model.origin + MODEL)).text()]
  await withCassette(path, { mode: 'record' }, agent)
  expect(await withCassette(path, {}, agent)).toEqual([['got a'], 'live'])
  expect(readFileSync(path, 'utf8')).not.toContain('OPEN')
})

describe('order', () => {
  test("a server's message waits for all that came before it", async () => {
    const server = await answering((text) => (text === 'b' ? ['both'] : []))
    const { replayed } = await recordAndReplay(server, async () => {
      const { send, until, seen } = await connect(server.origin)
      send('a')
      for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate)
      return [[...seen], await until(1, send('b'))]
    })
    expect(replayed).toEqual([[], ['both']])
  })

  test('a message that an HTTP call set off waits for that call', async () => {
    let push
    const server = await socketServer((socket) => (push = () => socket.send('pushed')))
    const trigger = await listen(http.createServer((_, response) => response.end(push())))
    const { replayed } = await recordAndReplay(server, async () => {
      const { until, seen } = await connect(server.origin)
      for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate)
      const before = [...seen]
      await (await fetch(trigger.origin)).text()
      return [before, await until(1)]
    })
    expect(replayed).toEqual([[], ['pushed']])
  })

  test('messages in another order miss, and the socket closes with the reason', async () => {
    const server = await echo()
    const { path } = await recordAndReplay(server, saying(server, [{ n: 'one' }, { n: 'two' }]))
    let seen
    const swapped = under(path, 'replay', async () => (seen = await saying(server, [{ n: 'two' }])()))
    await expect(swapped).rejects.toThrow(/body changed at n \(SEND \/talk, call 2 of 3\).*- +one.*\+ +two/s)
    expect(seen).toEqual([{ code: 1008, reason: expect.stringContaining('respool: no recorded reply') }])
  })

  test('one message more, or one of another kind, misses', async () => {
    const server = await echo()
    const { path } = await recordAndReplay(server, saying(server, ['a']))
    await expect(under(path, 'replay', saying(server, ['a', 'a']))).rejects.toThrow('a message after the last one')
    await expect(under(path, 'replay', saying(server, [Buffer.from('a')]))).rejects.toThrow('SEND_BINARY')
  })

  test('sockets that open alike may swap, and may not mix', async () => {
    const server = await echo()
    const both =
      (...talks) =>
      () =>
        Promise.all(talks.map((texts) => saying(server, texts)()))
    const [buy, sell] = [
      ['hi', 'buy', 'pay'],
      ['hi', 'sell', 'ship'],
    ]
    const { path, recorded } = await recordAndReplay(server, both(buy, sell))
    expect(await under(path, 'replay', both(sell, buy))).toEqual(recorded.toReversed())
    const mixed = both(['hi', 'buy', 'ship'], ['hi', 'sell', 'pay'])
    await expect(under(path, 'replay', mixed)).rejects.toMatchObject({ code: 'miss' })
  })

  test("a message that crosses the server's close is no miss", async () => {
    const server = await answering((_, socket) => socket.send('last', () => socket.close(1000)))
    const { path } = await recordAndReplay(server, saying(server, ['a']))
    const seen = await under(path, 'replay', async () => {
      const { send, until } = await connect(`${server.origin}/talk`)
      return until(Infinity, send('a'), send('too late'))
    })
    expect(seen).toEqual(['last', { code: 1000, reason: '' }])
  })
})

describe('values', () => {
  test.each([(key) => ['realtime', `openai-insecure-api-key.${key}`], (key) => ['token', key]])(
    'a key among the subprotocols is neither stored nor compared',
    async (offer) => {
      const server = await answering(() => [`your key is ${KEY}`], { handleProtocols: (offers) => [...offers].at(-1) })
      const agent = (key) => async () => {
        const { socket, send, until } = await connect(server.origin, { protocols: offer(key) })
        await until(1, send('a'))
        return socket.protocol
      }
      const { path } = await recordAndReplay(server, agent(KEY))
      expect(readFileSync(path, 'utf8')).not.toContain(KEY.slice(8, 20))
      expect(await under(path, 'replay', agent('another-key'))).toBe(offer('another-key')[1])
    },
  )

  test('a secret is found across deltas that the client and other events interrupt', async () => {
    const pieces = [`It is ${KEY.slice(0, 11)}`, KEY.slice(11, 22), `${KEY.slice(22)}.`]
    const server = await answering((text) => [
      { type: 'text.delta', delta: pieces[text] },
      { type: 'audio.delta', delta: 'AAAA' },
    ])
    const { path, replayed } = await recordAndReplay(server, async () => {
      const { send, until, seen } = await connect(server.origin, { headers: { authorization: `Bearer ${KEY}` } })
      for (const i of pieces.keys()) await until(2 * i + 2, send(`${i}`))
      return seen.map((it) => JSON.parse(it)).flatMap(({ type, delta }) => (type === 'text.delta' ? delta : []))
    })
    expect(readFileSync(path, 'utf8')).not.toMatch(new RegExp(KEY.match(/.{8}/g).join('|')))
    expect(replayed.join('')).toMatch(/^It is \S+\.$/)
  })

  test("an answer has this run's temporary folder", async () => {
    const server = await echo()
    const { recorded, replayed } = await recordAndReplay(server, async () => {
      const folder = tempDir()
      return [folder, await saying(server, [folder])()]
    })
    expect(replayed[0]).not.toBe(recorded[0])
    expect(replayed[1]).toEqual([`got ${replayed[0]}`])
  })
})

describe('bad input', () => {
  test('a refused handshake is replayed with its status', async () => {
    const server = await echo({ verifyClient: (_, done) => done(false, 401, 'No key') })
    const { replayed } = await recordAndReplay(server, () => connect(server.origin).catch(({ message }) => message))
    expect(replayed).toBe('Unexpected server response: 401')
  })

  test('a server that is not there fails the client both times', async () => {
    const server = await echo()
    await server.stop()
    const { recorded, replayed } = await recordAndReplay(server, () => connect(server.origin).catch(({ code }) => code))
    expect([recorded, replayed]).toEqual(['ECONNREFUSED', 'ECONNRESET'])
  })

  test('a socket that is not in the cassette misses, and is not dialled', async () => {
    const [server, other] = [await echo(), await echo()]
    const { path } = await recordAndReplay(server, saying(server, ['a']))
    const swallowing = under(path, 'replay', () => connect(`${other.origin}/other`).catch(() => {}))
    await expect(swallowing).rejects.toThrow('OPEN /other is not in the cassette')
    expect(other.connections()).toBe(0)
  })

  test('a message past the size limit fails the recording', async () => {
    const headOfGibibyte = Buffer.from([0x82, 127, 0, 0, 0, 0, 0x40, 0, 0, 0])
    const server = await socketServer((socket, request) =>
      socket.on('message', () => request.socket.end(headOfGibibyte)),
    )
    const path = newPath()
    await expect(under(path, 'record', saying(server, ['a']))).rejects.toThrow(
      /The server .* over the limit of 256 MiB/,
    )
    expect(existsSync(path)).toBe(false)
  })

  test('a socket that is left open is closed at both ends with the cassette', async () => {
    const closed = Promise.withResolvers()
    const server = await socketServer((socket) => socket.on('close', closed.resolve))
    const path = newPath()
    const recorded = await under(path, 'record', () => connect(server.origin))
    expect(await closed.promise).toBe(1001)
    const replayed = await under(path, 'replay', () => connect(server.origin))
    for (const { until } of [recorded, replayed]) expect(await until()).toMatchObject([{ code: 1001 }])
  })

  test('a client that gives up on a handshake leaves no connection', async () => {
    const silent = http.createServer()
    const server = await listen(silent, 'ws')
    await under(newPath(), 'live', async () => {
      const socket = new CLIENTS.ws(server.origin).on('error', () => {})
      const [, connection] = await once(silent, 'upgrade')
      socket.terminate()
      expect(await once(connection.resume(), 'end')).toEqual([])
    })
  })

  test('a message whose socket was never opened is named with its line', async () => {
    const server = await echo()
    const { path } = await recordAndReplay(server, saying(server, ['a']))
    writeFileSync(path, readFileSync(path, 'utf8').replace('socket: 1', 'socket: 2'))
    await expect(under(path, 'replay', () => {})).rejects.toThrow(/:\d+: no call before this one opens socket 1/)
  })
})

describe('under update', () => {
  test('a changed message says to record afresh, and nothing is sent or saved', async () => {
    const [server, path] = [await echo(), newPath()]
    await under(path, 'record', saying(server, ['a']))
    const before = readFileSync(path, 'utf8')
    await expect(under(path, 'update', saying(server, ['b']))).rejects.toThrow(/cannot go on live.*afresh/s)
    expect([server.connections(), readFileSync(path, 'utf8')]).toEqual([1, before])
  })

  test('a new socket goes live beside one that is replayed', async () => {
    const [server, path] = [await echo(), newPath()]
    await under(path, 'record', saying(server, ['a']))
    const twice = async () => [await saying(server, ['a'])(), await saying(server, ['a', 'b'])()]
    const updated = await under(path, 'update', twice)
    expect(server.connections()).toBe(2)
    expect(await under(path, 'replay', twice)).toEqual(updated)
  })
})
