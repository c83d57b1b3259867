// What holds for an MCP server on stdio and on HTTP alike.
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../../../src/index.ts'
import { MCP_SERVER, overHttp, overStdio } from '../../../support/mcp-client.js'
import { serveMcp } from '../../../support/mcp-server.js'
import { tempDir } from '../../../support/temp-dir.ts'

/** Each gives a way to connect, and what the real server has received since it was last asked. */
const TRANSPORTS = {
  async stdio() {
    const log = join(tempDir(), 'log')
    writeFileSync(log, '')
    const server = { command: process.execPath, args: [MCP_SERVER], env: { MCP_LOG: log } }
    return {
      connect: async (cassette, options) => overStdio(await cassette.mcp(server), options),
      received() {
        const lines = readFileSync(log, 'utf8').split('\n')
        writeFileSync(log, '')
        return lines.filter((line) => line && line !== 'started')
      },
    }
  },
  async http() {
    const { url, seen, close, forget } = await serveMcp()
    onTestFinished(close)
    return { connect: (_, options) => forget() ?? overHttp(url, options), received: () => seen.splice(0) }
  },
}

const HANDSHAKE = ['initialize', 'notifications/initialized']

describe.for(Object.keys(TRANSPORTS))('on %s', (transport) => {
  /** Records `agent`, and gives the way to run more. */
  async function recorded(agent, options = {}) {
    const path = join(tempDir(), 'a.yaml')
    const { connect, received } = await TRANSPORTS[transport]()
    const run = (mode, fn = agent, clientOptions = {}) =>
      withCassette(path, { mode }, async (cassette) => {
        const client = await connect(cassette, clientOptions)
        try {
          return await fn(client, cassette)
        } finally {
          await client.close()
        }
      })
    const result = await run('record', agent, options)
    received()
    return { result, run, received, path, text: () => readFileSync(path, 'utf8') }
  }

  test("matches in any order, with this run's ids, tokens and version, and sends the server nothing", async () => {
    const calls = [(client) => client.call('count', { to: 2 }), (client) => client.call('ask', { question: 'Sure?' })]
    const { run, received, text } = await recorded(async (client) => [await calls[0](client), await calls[1](client)])
    const options = { firstId: 7, idOf: (n) => `id-${n}`, version: '2.0.0', answer: () => sleep(100, 'yes') }
    const heard = await run(
      'replay',
      async (client) => {
        expect([await calls[1](client), await calls[0](client)]).toEqual(['you said yes', 'counted to 2'])
        return client.heard.map(({ params }) => params)
      },
      options,
    )
    expect(heard).toEqual([
      { question: 'Sure?' },
      { progressToken: 'id-9', progress: 1 },
      { progressToken: 'id-9', progress: 2 },
    ])
    expect(received()).toEqual([])
    expect(text()).toContain('# -> "counted to 2"')
    expect(text()).not.toContain('1.0.0')
  })

  test('holds a result until the client has answered, even once the order is given up', async () => {
    const { run } = await recorded(async (client) => [await client.call('echo'), await client.call('ask')])
    const events = []
    const answer = () => sleep(1500).then(() => events.push('answered') && 'yes')
    await run('replay', async (client) => [events.push(await client.call('ask')), await client.call('echo')], {
      answer,
    })
    expect(events).toEqual(['answered', 'you said yes'])
  })

  test("sends an unasked notification in its place, with this run's folder", async () => {
    const agent = async (client) => {
      const uri = `file://${tempDir()}/a.txt`
      await client.call('echo', { text: 'first' })
      expect(client.heard).toEqual([])
      await client.call('watch', { uri })
      expect((await client.hear('notifications/resources/updated')).params).toEqual({ uri })
    }
    const { run, text } = await recorded(agent)
    expect(text()).not.toContain('respool-test-')
    await run('replay')
  })

  test('maps a cancellation to the request that it cancels', async () => {
    const cancelling = (which) => async (client) => {
      const calls = ['a', 'b'].map((text) => client.request('tools/call', { name: 'never', arguments: { text } }))
      for (const call of calls) call.catch(() => {})
      await client.call('echo', { text: 'both are sent' })
      await client.send({ method: 'notifications/cancelled', params: { requestId: calls[which].id } })
    }
    const { run } = await recorded(cancelling(0))
    await run('replay', cancelling(0), { firstId: 40 })
    await expect(run('replay', cancelling(1))).rejects.toThrow('params.requestId changed')
  })

  test('lets pings and lists come more often or not at all, and ignores the context of a trace', async () => {
    const echo = (client, _meta) => client.request('tools/call', { name: 'echo', arguments: {}, _meta })
    const { run } = await recorded(async (client) => [await client.request('tools/list'), await echo(client)])
    await run('replay', (client) => echo(client, { traceparent: '00-4bf92f3577b34da6-00f067aa0ba902b7-01' }))
    await run('replay', async (client) => {
      expect(await client.request('ping')).toEqual({})
      expect(await client.request('tools/list')).toEqual(await client.request('tools/list'))
      await echo(client)
    })
  })

  test('names the tool and the argument of a miss, even if the agent swallows it', async () => {
    const agent = (text) => async (client) => [await client.call('where'), await client.call('echo', { text })]
    const { run, received } = await recorded(agent('hello'))
    const swallowing = (fn) => (client) => fn(client).catch(() => {})
    const failure = (fn) => run('replay', swallowing(fn)).catch(({ message }) => message)
    expect(await failure(agent('goodbye'))).toMatch(
      /^The argument text changed in the call of echo to the MCP server .*a\.yaml:\d+\n.*hello.*goodbye/s,
    )
    expect(await failure((client) => client.call('count', { to: 1 }))).toMatch(/lacks the call of count.*\{"to":1\}/s)
    expect(await failure(async (client) => [await client.call('where'), await client.call('where')])).toMatch(
      /once more/,
    )
    expect(await failure((client) => client.call('where'))).toMatch(/stopped early.*the call of echo.*hello/s)
    expect(received()).toEqual([])
  })

  test('an update needs the server only for a new call, and initialises it first', async () => {
    const agent = (question) => async (client) => [
      await client.call('ask', { question: 'First?' }),
      await client.call('ask', { question }),
    ]
    const { run, received, text, result } = await recorded(agent('Second?'))
    const before = text()
    await run('update')
    expect([received(), text()]).toEqual([[], before])
    expect(await run('update', agent('Other?'))).toEqual(result)
    expect(received()).toEqual([...HANDSHAKE, 'ask', 'response'])
    expect(text()).not.toContain('Second?')
    expect(await run('replay', agent('Other?'))).toEqual(result)
  })

  test('an update finishes a handshake that it began live', async () => {
    const { run, received } = await recorded((client) => client.call('echo', { text: 'a' }))
    const [agent, options] = [(client) => client.call('echo', { text: 'b' }), { capabilities: { roots: {} } }]
    expect(await run('update', agent, options)).toBe('echo: b')
    expect(received()).toEqual([...HANDSHAKE, 'echo'])
    expect(await run('replay', agent, options)).toBe('echo: b')
  })

  test('an update stops at another answer to a replayed request, whose result would be out of date', async () => {
    const { run, text } = await recorded((client) => client.call('ask'))
    const before = text()
    await expect(run('update', undefined, { answer: () => 'no' })).rejects.toThrow(
      /has changed.*Record this one afresh/s,
    )
    expect(text()).toBe(before)
  })

  test('the mode live reaches the server and writes nothing', async () => {
    const { run, received, path, text } = await recorded((client) => client.call('echo'))
    rmSync(path)
    await run('live')
    expect(received()).toEqual([...HANDSHAKE, 'echo'])
    expect(text).toThrow('ENOENT')
  })

  test('reports the calls, and nothing else, as actions', async () => {
    const { result, run } = await recorded(async (client, cassette) => {
      await client.request('tools/list')
      await client.call('ask', { question: 'Sure?' })
      await client.call('fail')
      return (await cassette.report()).actions
    })
    const call = { kind: 'mcp_call', server: transport === 'stdio' ? 'mcp-server' : '127.0.0.1/mcp' }
    expect(result).toEqual([
      { ...call, name: 'ask', args: { question: 'Sure?' }, ok: true, output: 'you said yes' },
      { ...call, name: 'fail', args: {}, ok: false, output: null },
    ])
    expect(await run('replay')).toEqual(result)
  })
})
