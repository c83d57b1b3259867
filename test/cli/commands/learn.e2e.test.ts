// An agent whose tools really vary, under Vitest, under node:test and behind the proxy.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { configWith, RECORD, workspace } from '../../adapters/vitest/project.ts'

const AGENT = `
import { randomBytes, randomInt } from 'node:crypto'
const { CHECKSUM = '9f86d08', COUNT = '3', WORD = 'passed', EXTRA = '', STALE } = process.env
const hex = (length) => randomBytes(length).toString('hex').slice(0, length)

export async function agent(url) {
  const [commits, messages] = [[], [{ role: 'user', content: 'Commit twice, and show the first.' }]]
  const tools = {
    commit() {
      commits.push(hex(7))
      const head = STALE ? commits[0] : commits.at(-1)
      return \`[main \${head}] Fix\\nsha \${CHECKSUM}\\n\${COUNT} \${WORD} in \${(1 + Math.random()).toFixed(5)}s\${EXTRA}\`
    },
    show: ({ id }) => JSON.stringify({ found: commits.indexOf(id), pid: randomInt(1000, 99999), exit_code: 0 }),
  }
  for (;;) {
    const body = JSON.stringify({ model: 'm', messages })
    const response = await fetch(url + '/chat/completions', { method: 'POST', body })
    const { message } = (await response.json()).choices[0]
    messages.push(message)
    if (!message.tool_calls) return { answer: message.content, first: commits[0] }
    for (const { id, function: call } of message.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: tools[call.name](JSON.parse(call.arguments)) })
    }
  }
}`
const CHECK = `
  const { answer, first } = await agent(process.env.MODEL_URL ?? process.env.OPENAI_BASE_URL)
  assert.equal(answer, 'The first is ' + first)`
const IMPORTS = `import assert from 'node:assert'\nimport { agent } from './agent.js'`
const FILES = {
  'agent.js': AGENT,
  'main.js': `${IMPORTS}\n${CHECK}`,
  'plain.js': `${IMPORTS}
    import { test } from 'node:test'
    import { withCassette } from 'respool'
    test('commits', () => withCassette('cassettes/run.yaml', {}, async () => { ${CHECK} }))`,
  'vitest.config.js': configWith(),
  'agent.test.js': `${IMPORTS}
    import { expect, test } from 'respool/vitest'
    test('commits', async ({ cassette }) => {
      ${CHECK}
      await expect(await cassette.report()).toMatchGolden()
    })
    test('has its own report', async ({ cassette }) => {
      ${CHECK}
      const own = { ...(await cassette.report()), harness: 'mine', final_message: answer, status: 'completed' }
      await expect(own).toMatchGolden()
    })`,
}
const NODE_TEST = [process.execPath, '--test', 'plain.js']

const project = workspace()
let server

beforeAll(async () => {
  server = await startScriptedServer(({ messages, body }) => {
    const [, first] = /\[main (\w+)/.exec(JSON.stringify(body)) ?? []
    const steps = [{ name: 'commit' }, { name: 'commit' }, { name: 'show', arguments: { id: first } }]
    const step = steps[messages.filter(({ role }) => role === 'assistant').length]
    return step ? { toolCalls: [step] } : `The first is ${first}`
  })
})
afterAll(() => server.close())

async function recorded(name, command = (_app) => NODE_TEST, env = {}) {
  const app = project(name, FILES)
  Object.assign(app.env, env, { MODEL_URL: `${server.url}/v1` })
  const { code, output } = await app.run(command(app), RECORD)
  expect(code, output).toBe(0)
  app.env.MODEL_URL = 'http://127.0.0.1:9/v1'
  return app
}

const learn = (app, command, env = {}, flags = []) =>
  app.respool(['learn', '--runs', '2', ...flags, '--', ...command], env)

test.concurrent('a miss suggests it, and afterwards only the noise may differ', async () => {
  const app = await recorded('narrow')
  const miss = await app.run(NODE_TEST)
  expect(miss.output).toContain('npx respool learn -- node --test plain.js')
  expect(miss.output).not.toContain('respool accept')

  const { code, stdout, output } = await learn(app, NODE_TEST)
  expect(code, output).toBe(0)
  expect(stdout).toMatch(/main: \/main \(\[0-9a-f\]\{7\}\)\\\]\/, an id\n {4}such as \w{7}, \w{7}/)
  expect(app.read('cassettes/run.yaml')).toContain('[main {{learnt.main.2}}]')
  expect((await app.run(NODE_TEST)).code).toBe(0)
  for (const change of [{ CHECKSUM: '60303ae' }, { COUNT: '4' }, { WORD: 'failed' }, { STALE: '1' }]) {
    expect((await app.run(NODE_TEST, change)).output, JSON.stringify(change)).toContain(
      'The result of commit({}) changed',
    )
  }

  const before = app.files()
  expect((await learn(app, NODE_TEST)).stderr).toContain('Nothing to learn')
  expect(app.files()).toEqual(before)
  // Recording again keeps the rules.
  await app.run(NODE_TEST, { ...RECORD, MODEL_URL: `${server.url}/v1` })
  expect((await app.run(NODE_TEST)).code).toBe(0)
})

test.concurrent('a real change is shown and nothing is written, unless the user vouches', async () => {
  const app = await recorded('changed')
  const before = app.files()
  const changed = await learn(app, NODE_TEST, { CHECKSUM: '60303ae' })
  expect([changed.code, app.files()]).toEqual([1, before])
  expect(changed.stdout).toMatch(/run\.yaml:\d+\n.*- sha 9f86d08\n.*\+ sha 60303ae/)

  const reworded = await learn(app, NODE_TEST, { EXTRA: ' and one skipped' })
  expect([reworded.code, app.files()]).toEqual([1, before])
  expect(reworded.stderr).toContain('and one skipped')

  const vouched = await learn(app, NODE_TEST, { CHECKSUM: '60303ae' }, ['--unchanged'])
  expect(vouched.code, vouched.output).toBe(0)
  expect((await app.run(NODE_TEST, { CHECKSUM: 'aaa1111' })).code).toBe(0)
})

test.concurrent("a quick Python suite's time is learnt even though no run shows it to vary", async () => {
  const summaries = (time, count = 1) => ({
    EXTRA: `\nRan ${count} test in ${time}0s\n=== 1 failed, 2 passed in ${time}s ===\n2 passed in ${time}s`,
  })
  const app = await recorded('python', () => NODE_TEST, summaries('0.00'))
  expect((await learn(app, NODE_TEST)).code).toBe(0)
  expect((await app.run(NODE_TEST, summaries('0.25'))).code).toBe(0)
  expect((await app.run(NODE_TEST, summaries('0.00', 2))).output).toContain('Ran 2 test')
})

test.concurrent('a strict replay that fails leaves every file as it was', async () => {
  const app = await recorded('failing')
  app.write({ 'cassettes/run.yaml': `\uFEFF${app.read('cassettes/run.yaml').replaceAll('\n', '\r\n')}` })
  const before = app.files()
  const { code, stderr } = await learn(app, ['sh', '-c', '"$0" --test plain.js; exit 3', process.execPath])
  expect([code, app.files()]).toEqual([1, before])
  expect(stderr).toContain('The strict replay failed with exit code 3')
})

test.concurrent('under Vitest, the goldens follow', async () => {
  const app = await recorded('vitest', (it) => it.vitestCommand())
  const { code, output } = await learn(app, app.vitestCommand())
  expect(code, output).toBe(0)
  for (const name of ['commits', 'has-its-own-report']) {
    expect(JSON.parse(app.read(`cassettes/agent/${name}.report.json`)).final_message).toBe(
      'The first is {{learnt.main.1}}',
    )
  }
  expect((await app.respool(['verify'])).code).toBe(0)
})

test.concurrent('it works through the proxy, and so does a pattern', async () => {
  const app = project('proxy', FILES)
  const program = ['cassettes/run.yaml', '--', process.execPath, 'main.js']
  expect((await app.respool(['record', '--upstream', server.url, ...program])).code).toBe(0)
  const rules = ['--pattern', 'commit=(?<=main )\\w{7}', '--mask', 'took=[\\d.]+s$', '--mask', 'pid="pid":\\d+']
  const byHand = await app.respool(['replay', ...rules, ...program])
  expect(byHand.code, byHand.output).toBe(0)

  const { code, output } = await learn(app, [process.execPath, app.respoolBin, 'replay', ...program])
  expect(code, output).toBe(0)
  expect((await app.respool(['replay', ...program])).code).toBe(0)
  expect((await app.respool(['verify'])).code).toBe(0)
})

test.concurrent.for([
  [['--runs', '1', '--', 'true'], 2, '2 or more'],
  [['--', 'true'], 2, 'replayed no cassette'],
  [['--', 'false'], 1, 'failed with exit code 1'],
])('learn %j says what is wrong', async ([args, code, message]) => {
  const result = await project('bad').respool(['learn', ...args])
  expect([result.code, result.stderr]).toEqual([code, expect.stringContaining(message)])
})
