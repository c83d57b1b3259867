// A month of changes to a suite of 15 tests. Each step is one command, and the server counts what it costs.
import { renameSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../../../src/index.ts'
import { configWith, workspace } from './project.ts'

const project = workspace()

const AGENT = `
const TOOLS = {
  lookup: ({ order }) => 'Order ' + order + ' cost 40.',

  refund: ({ order }) => 'Order ' + order + ' was refunded.',
}
export async function chat(prompts) {
  const tools = Object.keys(TOOLS).map((name) => ({ type: 'function', function: { name, parameters: { type: 'object' } } }))
  const messages = []
  for (const content of prompts) {
    messages.push({ role: 'user', content })
    while (messages.at(-1).role !== 'assistant') {
      const body = JSON.stringify({ model: 'm', messages, tools })
      const json = await (await fetch(process.env.MODEL_URL + '/v1/chat/completions', { method: 'POST', body })).json()
      if (json.error) throw new Error(json.error.message)
      const { message } = json.choices[0]
      messages.push(message)
      for (const { id, function: call } of message.tool_calls ?? [])
        messages.push({ role: 'tool', tool_call_id: id, content: TOOLS[call.name](JSON.parse(call.arguments)) })
    }
  }
  return messages.at(-1).content
}`

const IMPORTS = `import { describe, expect, test } from 'respool/vitest'\nimport { chat } from '/agent.js'\n`

/** Seven tests of three calls each. The odd orders have a golden, and the even ones assert by hand. */
const suite = (name, first) => `${IMPORTS}
describe('${name}', () => {
  for (let order = ${first}; order < ${first + 7}; order++)
    test('order ' + order, async ({ cassette }) => {
      const answer = await chat(['Refund ' + order])
      if (order % 2) expect(await cassette.report()).toMatchGolden()
      else expect(answer).toContain('Order ' + order)
    })
})`

const LONG = `${IMPORTS}
test('ten turns', async ({ cassette }) => {
  await chat([\n${Array.from({ length: 10 }, (_, i) => `    'turn ${i + 1}',\n\n`).join('')}])
  expect(await cassette.report()).toMatchGolden()
})`

function model({ messages }) {
  const order = /^Refund (\d+)/.exec(messages[0].content)?.[1]
  if (!order) return `Heard ${messages.at(-1).content}`
  const name = { 1: 'lookup', 3: 'refund' }[messages.length]
  return name ? { toolCalls: [{ name, arguments: { order } }] } : messages.at(-1).results[0].content
}

test('each change takes one command, and the fewest live calls', { timeout: 900_000 }, async () => {
  const server = await startScriptedServer(model)
  onTestFinished(() => server.close())
  const app = project('month', {
    'vitest.config.js': configWith('', "pool: 'threads', isolate: false, maxWorkers: 1"),
    '.gitignore': 'node_modules\n',
    'agent.js': AGENT,
    'shop.test.js': suite('refunds', 1),
    'desk.test.js': suite('returns', 11),
    'long.test.js': LONG,
  })
  Object.assign(app.env, { MODEL_URL: server.url, GIT_CONFIG_NOSYSTEM: '1' })
  const git = (...args) => app.run(['git', '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args])
  const commit = async () => {
    await git('add', '-A')
    expect((await git('commit', '-m', 'Change')).code).toBe(0)
  }
  const liveCalls = async (running) => {
    const { code, output } = await running
    expect(code, output).toBe(0)
    return server.requests.splice(0).length
  }
  const update = () => liveCalls(app.vitest([], { RESPOOL_MODE: 'update' }))
  const offline = (verb) => liveCalls(app.respool([verb, '--', ...app.vitestCommand()]))

  expect(await update()).toBe(52)
  expect(Object.keys(app.files())).toHaveLength(30)

  // A tool is added. Every test fails, each file in its own worker, and one says why.
  app.edit('agent.js', 'const TOOLS = {', "const TOOLS = {\n  cancel: () => 'Cancelled.',\n")
  const { tests } = await app.vitest(['--isolate', '--maxWorkers=2'])
  const failures = Object.entries(tests).filter(([name, { status }]) => name.includes(' > ') && status === 'failed')
  const explained = failures.filter(([, { message }]) => message.includes('Keep the old responses'))
  expect([failures.length, explained.length]).toEqual([15, 1])
  for (const [name, { message }] of failures) {
    expect(message).toContain('The tool cancel was added')
    if (name !== explained[0][0]) expect(message).toContain(`Explained at:     ${explained[0][0]}\n`)
  }
  expect(failures.filter(([, { message }]) => /accept -- npx vitest run$/m.test(message))).toHaveLength(14)
  expect(await offline('accept')).toBe(0)
  // Every request names the tools, so asking the model about the new one costs them all.
  expect(await update()).toBe(52)

  app.edit('agent.js', 'was refunded', 'is paid back')
  expect(await update()).toBe(14)

  app.edit('long.test.js', 'turn 8', 'turn eight')
  expect(await update()).toBe(3)

  app.edit('shop.test.js', "'refunds'", "'paying back'")
  expect(await offline('relink')).toBe(0)

  app.write({ 'support/.keep': '' })
  renameSync(app.path('desk.test.js'), app.path('support/help.test.js'))
  expect(await offline('relink')).toBe(0)
  expect(app.has('cassettes/desk')).toBe(false)

  await git('init', '-b', 'main')
  await commit()
  await git('checkout', '-b', 'other')
  app.edit('long.test.js', 'turn 7', 'turn seven')
  app.edit('agent.js', 'is paid back', 'is settled')
  expect(await update()).toBe(4 + 14)
  await commit()
  await git('checkout', 'main')
  app.edit('long.test.js', 'turn 10', 'turn ten')
  expect(await update()).toBe(1)
  await commit()
  expect((await git('merge', 'other')).output).toContain('Merge conflict in cassettes/long/ten-turns.yaml')
  // Neither branch has asked turn ten after turn seven.
  expect(await update()).toBe(1)

  expect(await liveCalls(app.vitest([], { CI: '1' }))).toBe(0)
  expect(await app.respool(['verify'])).toMatchObject({ code: 0, stdout: '15 runs: 15 unchanged\n' })
})
