// The official MCP clients, against the reference servers and one that is built on version 2 of the SDK.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from '@modelcontextprotocol/client'
import { StdioClientTransport as Stdio2 } from '@modelcontextprotocol/client/stdio'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { CreateMessageRequestSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { describe, expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { MAIN } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'

const MODULES = join(import.meta.dirname, 'node_modules')
const MODERN_SERVER = join(import.meta.dirname, 'mcp-server.js')

/** A copy of a reference server, which a test can remove. */
function install(name) {
  const folder = tempDir()
  symlinkSync(MODULES, join(folder, 'node_modules'))
  cpSync(join(MODULES, '@modelcontextprotocol', name), join(folder, name), { recursive: true })
  return { main: join(folder, name, 'dist/index.js'), remove: () => rmSync(folder, { recursive: true }) }
}

async function listen(args, ready) {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  const child = spawn(process.execPath, args, { env: { PORT: String(port) }, stdio: ['ignore', 'ignore', 'pipe'] })
  onTestFinished(() => void child.kill())
  let said = ''
  child.stderr.on('data', (text) => {
    said += text
  })
  await expect.poll(() => said, { timeout: 50_000 }).toMatch(ready)
  return { url: new URL(`http://127.0.0.1:${port}/mcp`), stop: () => child.kill() && once(child, 'exit') }
}

const textOf = ({ content }) => content.map(({ text }) => text).join('\n')

/** Makes the calls one after another, and gives all that the client saw. */
async function useEverything(transport, { version = '1.0.0', reversed = false, message = 'hi' } = {}) {
  const client = new Client({ name: 'agent', version }, { capabilities: { sampling: {} } })
  const seen = { errors: [], progress: [], prompts: [] }
  client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => {
    seen.prompts.push(params.messages[0].content.text)
    return { role: 'assistant', model: 'scripted', content: { type: 'text', text: 'A spool.' } }
  })
  await client.connect(transport)
  client.onerror = (error) => seen.errors.push(error.message)
  try {
    seen.tools = (await client.listTools()).tools.map(({ name }) => name)
    const onprogress = ({ progress }) => seen.progress.push(progress)
    const calls = [
      ['echo', { message }],
      ['trigger-long-running-operation', { duration: 0.2, steps: 3 }, { onprogress }],
    ]
    if (reversed) calls.reverse()
    calls.push(['trigger-sampling-request', { prompt: 'What is it?' }])
    for (const [name, args, options] of calls) {
      seen[name] = textOf(await client.callTool({ name, arguments: args }, undefined, options))
    }
    return structuredClone(seen)
  } finally {
    await client.close()
  }
}

function expectEverything(seen) {
  expect(seen.tools).toContain('get-sum')
  expect(seen.echo).toBe('Echo: hi')
  expect(seen.progress).toEqual([1, 2, 3])
  expect(seen.errors).toEqual([])
  expect(seen.prompts).toEqual([expect.stringContaining('What is it?')])
  expect(seen['trigger-sampling-request']).toContain('A spool.')
}

describe('version 1 of the client', () => {
  test('replays server-everything with its files removed, in another order, with progress and sampling', async () => {
    const [path, server] = [join(tempDir(), 'a.yaml'), install('server-everything')]
    const run = (mode, options) =>
      withCassette(path, { mode }, async (cassette) => {
        const command = await cassette.mcp({ command: process.execPath, args: [server.main], stderr: 'ignore' })
        return useEverything(new StdioClientTransport(command), options)
      })
    const recorded = await run('record')
    expectEverything(recorded)
    server.remove()
    expect(await run('replay')).toEqual(recorded)
    expect(await run('replay', { version: '2.0.0', reversed: true })).toEqual(recorded)
    await expect(run('replay', { message: 'bye' })).rejects.toThrow('The argument message changed in the call of echo')
  })

  test('replays server-filesystem in a new folder, which it is given as an argument and as a root', async () => {
    const [path, server] = [join(tempDir(), 'a.yaml'), install('server-filesystem')]
    const run = (mode, order) =>
      withCassette(path, { mode }, async (cassette) => {
        const folder = tempDir()
        mkdirSync(join(folder, 'notes'))
        if (mode === 'record') writeFileSync(join(folder, 'notes/a.txt'), 'Remember the milk.')
        const client = new Client({ name: 'agent', version: '1' }, { capabilities: { roots: {} } })
        client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${folder}` }] }))
        const command = await cassette.mcp({ command: 'node', args: [server.main, folder], stderr: 'ignore' })
        await client.connect(new StdioClientTransport(command))
        const args = { list_allowed_directories: {}, read_text_file: { path: join(folder, 'notes/a.txt') } }
        const results = {}
        for (const name of order) results[name] = textOf(await client.callTool({ name, arguments: args[name] }))
        await client.close()
        expect(results).toEqual({
          list_allowed_directories: `Allowed directories:\n${folder}`,
          read_text_file: 'Remember the milk.',
        })
      })
    await run('record', ['list_allowed_directories', 'read_text_file'])
    server.remove()
    await run('replay', ['read_text_file', 'list_allowed_directories'])
  })

  test('replays and updates server-everything over HTTP', async () => {
    const path = join(tempDir(), 'a.yaml')
    const main = join(MODULES, '@modelcontextprotocol/server-everything/dist/index.js')
    const { url, stop } = await listen([main, 'streamableHttp'], /listening/)
    const run = (mode, options) =>
      withCassette(path, { mode }, () => useEverything(new StreamableHTTPClientTransport(url), options))
    expectEverything(await run('record'))
    const updated = await run('update', { message: 'bye' })
    expect(updated.echo).toBe('Echo: bye')
    await stop()
    expect(await run('replay', { message: 'bye', version: '2', reversed: true })).toEqual(updated)
  })
})

async function useModern(transport, { version = '1.0.0', reversed = false, city = 'Oslo' } = {}) {
  const options = { versionNegotiation: { mode: 'auto' }, capabilities: { elicitation: { form: {} } } }
  const client = new Client2({ name: 'agent', version }, options)
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { sure: true } }))
  await client.connect(transport)
  try {
    const seen = { era: client.getProtocolEra(), progress: [] }
    if (reversed) await client.listTools()
    seen.tools = (await client.listTools()).tools.map(({ name }) => name)
    const calls = [
      ['weather', { city }, { onprogress: ({ progress }) => seen.progress.push(progress) }],
      ['book', {}],
    ]
    for (const [name, args, more] of reversed ? calls.reverse() : calls) {
      seen[name] = textOf(await client.callTool({ name, arguments: args }, more))
    }
    return seen
  } finally {
    await client.close()
  }
}

const MODERN = {
  era: 'modern',
  tools: ['weather', 'book', 'grow'],
  progress: [1],
  weather: 'Rain in Oslo.',
  book: 'Booked.',
}

describe('version 2 of the client', () => {
  test('probes, and replays the era without a handshake', async () => {
    const path = join(tempDir(), 'a.yaml')
    const run = (mode, options, env = {}) =>
      withCassette(path, { mode }, async (cassette) =>
        useModern(new Stdio2(await cassette.mcp({ command: 'node', args: [MODERN_SERVER], env })), options),
      )
    expect(await run('record')).toEqual(MODERN)
    expect(await run('replay', { version: '2', reversed: true }, { BROKEN: '1' })).toEqual(MODERN)
    expect(await run('update', { city: 'Rome' })).toEqual({ ...MODERN, weather: 'Rain in Rome.' })
    expect(await run('replay', { city: 'Rome' }, { BROKEN: '1' })).toEqual({ ...MODERN, weather: 'Rain in Rome.' })
  })

  test('replays a subscription, with its notification after its cause', async () => {
    const path = join(tempDir(), 'a.yaml')
    const run = (mode, { skipsFirst = false } = {}) =>
      withCassette(path, { mode }, async (cassette) => {
        const client = new Client2({ name: 'agent', version: '1' }, { versionNegotiation: { mode: 'auto' } })
        const [events, changed] = [[], Promise.withResolvers()]
        client.setNotificationHandler('notifications/tools/list_changed', () => changed.resolve(events.push('changed')))
        await client.connect(new Stdio2(await cassette.mcp({ command: 'node', args: [MODERN_SERVER] })))
        const subscription = await client.listen({ toolsListChanged: true })
        if (!skipsFirst) await client.listTools()
        events.push('calling')
        await client.callTool({ name: 'grow', arguments: {} })
        await changed.promise
        await subscription.close()
        await client.close()
        return events
      })
    expect(await run('record')).toEqual(['calling', 'changed'])
    expect(await run('replay', { skipsFirst: true })).toEqual(['calling', 'changed'])
  })

  test('replays that era over HTTP', async () => {
    const path = join(tempDir(), 'a.yaml')
    const { url, stop } = await listen([MODERN_SERVER], /listening/)
    const run = (mode, options) => withCassette(path, { mode }, () => useModern(new Http2(url), options))
    expect(await run('record')).toEqual(MODERN)
    await stop()
    expect(await run('replay', { version: '2', reversed: true })).toEqual(MODERN)
  })

  test('starts `respool mcp` twice, and its cassette still answers both', async () => {
    const path = join(tempDir(), 'a.yaml')
    const run = (flags, env = {}) => {
      const args = [MAIN, 'mcp', path, ...flags, '--', 'node', MODERN_SERVER]
      return useModern(new Stdio2({ command: process.execPath, args, env, stderr: 'ignore' }))
    }
    expect(await run(['--record'])).toEqual(MODERN)
    await expect.poll(() => readFileSync(path, 'utf8')).toContain('Booked.')
    expect(await run([], { BROKEN: '1' })).toEqual(MODERN)
  })

  test('falls back to the handshake for a server of the first era', async () => {
    const [path, server] = [join(tempDir(), 'a.yaml'), install('server-everything')]
    const run = (mode) =>
      withCassette(path, { mode }, async (cassette) => {
        const client = new Client2({ name: 'agent', version: '1' }, { versionNegotiation: { mode: 'auto' } })
        await client.connect(new Stdio2(await cassette.mcp({ command: 'node', args: [server.main], stderr: 'ignore' })))
        const result = await client.callTool({ name: 'get-sum', arguments: { a: 1, b: 2 } })
        return [client.getProtocolEra(), textOf(result), await client.close()]
      })
    const recorded = await run('record')
    expect(recorded).toEqual(['legacy', expect.stringContaining('3'), undefined])
    server.remove()
    expect(await run('replay')).toEqual(recorded)
  })
})
