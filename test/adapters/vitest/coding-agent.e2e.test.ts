import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { scriptedModel } from '../../../docs/examples/coding-agent/scripted-model.ts'
import type { ScriptedRequest } from '../../../src/wire/scripted/script.ts'
import { type ScriptedServer, startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { configWith, explanationOf, type Project, RECORD, REPO, type Run, workspace } from './project.ts'

const EXAMPLE = join(REPO, 'docs/examples/coding-agent')
const WIRES = ['chat', 'responses', 'anthropic']
const secretOf = (name) => `${name}${crypto.randomUUID().replaceAll('-', '')}`
const SECRETS = { header: secretOf('h'), query: secretOf('q'), environment: secretOf('e'), other: secretOf('o') }

const MODELS = `
import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAI } from '@ai-sdk/openai'
const settings = { fetch: (url, init) => fetch(url + '?api_key=' + process.env.QUERY, init) }
export const models = [
  ['chat', createOpenAI(settings).chat('gpt-5')],
  ['responses', createOpenAI(settings).responses('gpt-5')],
  ['anthropic', createAnthropic(settings)('claude-sonnet-4-5')],
]`

const OTHER_TESTS = `
import { generateText, streamText } from 'ai'
import { describe, expect, test } from 'respool/vitest'
import { models } from './models.ts'

describe.each(models)('%s', (_, model) => {
  test.concurrent.each(Array.from({ length: 20 }, (_, i) => i))('shares a client %i', async (n, { cassette }) => {
    for (const turn of ['a', 'b']) expect(await streamText({ model, prompt: 'echo ' + n + turn }).text).toBe('echo ' + n + turn)
    expect((await cassette.report()).conversations.map((other) => other.final_message)).toEqual(['echo ' + n + 'b'])
  })
  test('quotes a secret', async ({ cassette }) => {
    await streamText({ model, prompt: 'echo ' + process.env.DEPLOY_TOKEN + (process.env.EDIT ?? '') }).text
    await expect(await cassette.report()).toMatchGolden()
  })
  test('is refused', async ({ cassette }) => {
    const call = generateText({ model, prompt: 'deny' })
    await (process.env.EDIT ? call : expect(call).rejects.toThrow('Incorrect API key'))
  })
})`

/** Notes on the test when the same request is sent twice, and moves the date if asked to. */
const SETUP = `
import { beforeEach, vi } from 'vitest'
if (process.env.TODAY) vi.useFakeTimers({ toFake: ['Date'], now: new Date(process.env.TODAY) })
let note
beforeEach(({ task }) => {
  const sent = new Set()
  task.meta.repeats = 0
  note = (body) => { task.meta.sent = sent.size + 1; sent.has(body) ? task.meta.repeats++ : sent.add(body) }
})
const { fetch } = globalThis
globalThis.fetch = (url, init) => (note(init.body), fetch(url, init))`

const project = workspace()
let server: ScriptedServer
let onRequest: ((request: ScriptedRequest) => unknown) | undefined
let first: Project
let recorded: Run

function script(request) {
  const prompt = request.messages[0].content
  if (prompt === 'deny') return { error: { status: 401, message: `Incorrect API key: ${SECRETS.header}` } }
  return onRequest?.(request) ?? (prompt.startsWith('echo') ? prompt : scriptedModel(request))
}

const envWith = (key) => ({
  OPENAI_BASE_URL: `${server.url}/v1`,
  ANTHROPIC_BASE_URL: `${server.url}/v1`,
  OPENAI_API_KEY: key,
  ANTHROPIC_API_KEY: key,
  QUERY: key === SECRETS.header ? SECRETS.query : key,
  DEPLOY_TOKEN: SECRETS.environment,
})
const recording = () => ({ ...envWith(SECRETS.header), ...RECORD })

function checkout(name) {
  const copy = project(name, {
    'vitest.config.ts': configWith('', "setupFiles: './setup.ts', maxConcurrency: 20, isolate: false"),
    'setup.ts': SETUP,
    'models.ts': MODELS,
    'other.test.ts': OTHER_TESTS,
  })
  for (const file of ['agent.ts', 'agent.test.ts']) copy.copy(join(EXAMPLE, file), file)
  if (first) copy.copy(first.path('cassettes'), 'cassettes')
  return copy
}

async function offline(work) {
  const before = server.requests.length
  const result = await work()
  expect(server.requests.length).toBe(before)
  return result
}

function expectNoSecret(text) {
  for (const secret of Object.values(SECRETS)) {
    for (let at = 0; at + 8 <= secret.length; at++) expect(text.includes(secret.slice(at, at + 8))).toBe(false)
  }
}

beforeAll(async () => {
  server = await startScriptedServer(script, { split: (text) => text.match(/.{1,9}/gs) ?? [] })
  first = checkout('first')
  recorded = await first.vitest([], recording())
  expect(recorded.code, recorded.output).toBe(0)
})
afterAll(() => server.close())

test('the example replays from its committed cassettes, with the package linked and no key', async () => {
  const copy = project('example')
  copy.copy(EXAMPLE, '.')
  mkdirSync(copy.path('node_modules'))
  symlinkSync(REPO, copy.path('node_modules/respool'))
  const { code, output } = await copy.vitest([], { CI: '1' })
  expect(output).toContain('24 calls replayed, 0 live')
  expect(code).toBe(0)
})

test('it replays on another date, in another temporary folder and checkout, with another key', async () => {
  const copy = checkout('else where/second')
  const TMPDIR = copy.path('../linked tmp')
  symlinkSync(project('other tmp').dir, TMPDIR)
  const env = { ...envWith(SECRETS.other), TODAY: '2031-07-19T12:00:00Z', TMPDIR, CI: '1' }
  const { code, output } = await offline(() => copy.vitest([], env))
  expect(code, output).toBe(0)
  expect(output).toContain(`${server.requests.length} calls replayed, 0 live`)
  expect(copy.files()).toEqual(first.files())
})

test('twenty concurrent tests that share a client each record their own calls', () => {
  const files = first.files()
  for (const wire of WIRES) {
    for (let n = 0; n < 20; n++) {
      const prompts = files[`other/${wire}--shares-a-client-${n}.yaml`].match(/echo \d+[ab]/g)
      expect(new Set(prompts)).toEqual(new Set([`echo ${n}a`, `echo ${n}b`]))
    }
  }
})

test('no secret is in a file, even with its fragments joined', () => {
  const sent = JSON.stringify(server.requests)
  for (const name of ['header', 'query', 'environment']) expect(sent).toContain(SECRETS[name])
  const text = Object.values(first.files()).join('\n')
  expect(text).toContain('Incorrect API key')
  expectNoSecret(text + recorded.output)
})

describe('a changed agent', () => {
  const EDITS = {
    prompt: ['agent.ts', 'Never delete', 'Always delete'],
    schema: ['agent.ts', 'content: z.string()', 'content: z.string().max(9999)'],
    result: ['agent.ts', 'Wrote ', 'Saved '],
    subagent: ['agent.ts', 'Be brief.', 'Be thorough.'],
    early: ['agent.ts', 'stopWhen: stepCountIs(MAX_STEPS)', 'stopWhen: stepCountIs(3)'],
    swallowed: [
      'agent.ts',
      'return await result.text',
      "await result.text\n  await generateText({ model, prompt: 'Thanks' }).catch(() => {})",
    ],
  }
  let run: Run
  beforeAll(async () => {
    const copy = checkout('changed')
    for (const [name, [file, from, to]] of Object.entries(EDITS)) {
      for (const source of ['agent.ts', 'agent.test.ts']) copy.copy(copy.path(source), `${name}/${source}`)
      copy.copy(copy.path('cassettes/agent'), `cassettes/${name}/agent`)
      copy.edit(`${name}/${file}`, from, to)
      // With no golden to notice, only the cassette can fail these.
      if (name === 'early' || name === 'swallowed')
        copy.edit(`${name}/agent.test.ts`, 'await expect(await cassette.report()).toMatchGolden()', '')
    }
    run = await offline(() => copy.vitest(['-t', 'fixes|secret'], { ...envWith(SECRETS.header), EDIT: ' now' }))
  })

  describe.each(WIRES)('on %s', (wire) => {
    test.each([
      [
        'prompt',
        /^RespoolError: The system prompt changed \(call 1 of 8\) +cassettes\S+yaml:\d+\n.*- Never delete.*\+ Always delete/s,
      ],
      ['schema', /^RespoolError: .*write_file.*\(call 1 of 8\).*9999/s],
      ['result', /^RespoolError: .*result.*write_file.*\(call 8 of 8\).*- Wrote.*\+ Saved/s],
      ['subagent', /^RespoolError: The system prompt changed.*Be brief.*Be thorough.*another conversation.*What does/s],
      ['early', /^RespoolError: The agent stopped early.*write_file/s],
      ['swallowed', /^RespoolError: .*Nothing was sent to the network/s],
    ])('fails at once and names the change: %s', (name, pattern) => {
      const title = `${name}/agent.test.ts > ${wire} > fixes the failing test`
      const { status, meta } = run.tests[title]
      expect(status).toBe('failed')
      expect(explanationOf(run, title)).toMatch(pattern)
      expect(meta).toMatchObject({ repeats: 0, sent: expect.any(Number) })
    })

    test('explains a miss without the secret in it', () => {
      expect(explanationOf(run, `other.test.ts > ${wire} > quotes a secret`)).toMatch(
        /\+ echo \{\{secret.DEPLOY_TOKEN\}\} now/,
      )
      expectNoSecret(run.output)
    })
  })
})

test("a live run on another date, in other folders and with a sub-agent's other words has not drifted", async () => {
  const copy = checkout('live')
  onRequest = ({ messages }) =>
    messages[0].content === 'What does sum.js compute?' && messages.length > 1
      ? 'The difference of a and b.'
      : undefined
  const env = { ...envWith(SECRETS.other), RESPOOL_MODE: 'live', TODAY: '2031-07-19T12:00:00Z' }
  const { code, output } = await copy.vitest(['-t', 'fixes|secret'], env)
  onRequest = undefined
  expect(code, output).toBe(0)
  expect(output.match(/delegate: output changed/g), output).toHaveLength(WIRES.length)
  expect(output).not.toMatch(/prompt changed|\{\{/)
  expectNoSecret(output)
  expect(copy.files()).toEqual(first.files())
})

describe('recording again', () => {
  test('changes no byte when the behaviour is the same', async () => {
    const copy = checkout('again')
    const { code, output } = await copy.vitest(['-t', 'fixes|secret|refused'], recording())
    expect(code, output).toBe(0)
    expect(output).toContain('0 calls replayed, 30 live')
    expect(copy.files()).toEqual(first.files())
  })

  test('shows a change in a sub-agent only, in the golden', async () => {
    const copy = checkout('sub-agent')
    const detour = { toolCalls: [{ name: 'list_files' }] }
    onRequest = ({ messages }) =>
      messages[0].content === 'What does sum.js compute?'
        ? messages.length > 1
          ? 'It subtracts b from a.'
          : detour
        : undefined
    const { code, output } = await copy.vitest(['agent.test.ts'], recording())
    onRequest = undefined
    expect(code, output).toBe(0)
    expect(output.match(/This recording changes .*\n.*What does sum.js compute/g), output).toHaveLength(WIRES.length)
  })

  test('keeps the old cassette when it fails, and shows no key from a 401', async () => {
    const copy = checkout('failing')
    onRequest = ({ messages }) => (messages.length > 2 ? 'I give up.' : undefined)
    const { tests, output } = await copy.vitest(['-t', 'fixes|refused'], { ...recording(), EDIT: '1' })
    onRequest = undefined
    for (const wire of WIRES) {
      expect(tests[`agent.test.ts > ${wire} > fixes the failing test`].status).toBe('failed')
      expect(tests[`other.test.ts > ${wire} > is refused`].message).toContain('Incorrect API key: {{secret}}')
    }
    expect(output).toContain('What was recorded is in')
    expectNoSecret(output)
    expect(copy.files()).toEqual(first.files())
  })

  test('keeps the old cassette when it is killed', async () => {
    const copy = checkout('killed')
    const waiting = new Set()
    const { child, done } = copy.start(copy.vitestCommand('agent.test.ts', '--sequence.concurrent'), recording())
    onRequest = ({ wire, messages }) => {
      if (messages.length < 3) return { text: 'Something new.', toolCalls: [{ name: 'list_files' }] }
      if (waiting.add(wire).size === WIRES.length) process.kill(-child.pid, 'SIGKILL')
      return new Promise(() => {})
    }
    await done
    onRequest = undefined
    expect(waiting.size).toBe(WIRES.length)
    expect(copy.files()).toEqual(first.files())
  })
})

describe('updating', () => {
  const elsewhere = { RESPOOL_MODE: 'update', TODAY: '2031-07-19T12:00:00Z' }

  test('changes no byte when nothing has changed, on another day and with no key', async () => {
    const copy = checkout('up to date')
    const env = { ...envWith(''), QUERY: SECRETS.other, ...elsewhere }
    const { code, output } = await offline(() => copy.vitest(['-t', 'fixes|secret|refused'], env))
    expect(code, output).toBe(0)
    expect(copy.files()).toEqual(first.files())
  })

  test('pays for the sub-agents and the last turn, and not for the calls between them', async () => {
    const copy = checkout('updated')
    copy.edit('agent.ts', 'Be brief.', 'Be thorough.')
    copy.edit('agent.ts', 'Wrote ', 'Saved ')
    const { code, output } = await copy.vitest(['agent.test.ts'], { ...envWith(SECRETS.header), ...elsewhere })
    expect(code, output).toBe(0)
    expect(output).toContain('9 calls replayed, 15 live, 3 cassettes updated')
    expectNoSecret(Object.values(copy.files()).join())
    const replayed = await offline(() => copy.vitest(['agent.test.ts'], { ...envWith(SECRETS.other), CI: '1' }))
    expect(replayed.code, replayed.output).toBe(0)
  })
})

test('after accept the suite is green, and the upstream saw no request', async () => {
  const copy = checkout('accepted')
  copy.edit('agent.ts', 'Never delete', 'Always delete')
  copy.edit('agent.ts', 'Read a file.', 'Read one file.')
  await offline(async () => {
    const accepted = await copy.respool(['accept', '--', ...copy.vitestCommand('agent.test.ts')], recording())
    expect(accepted.code, accepted.output).toBe(0)
    expect(accepted.stdout.match(/\+ Always delete/g)).toHaveLength(1)
    expect(accepted.stdout).toContain('The system prompt changed (12 calls in 3 cassettes)')
    expect(accepted.stdout).toMatch(/read_file.* \(24 calls in 3 cassettes\)/)
    const green = await copy.vitest(['agent.test.ts'], {
      ...envWith(SECRETS.other),
      TODAY: '2031-07-19T12:00:00Z',
      CI: '1',
    })
    expect(green.code, green.output).toBe(0)
  })
  expect(copy.read('cassettes/agent/chat--fixes-the-failing-test.yaml')).toMatch(/accepted/)
})
