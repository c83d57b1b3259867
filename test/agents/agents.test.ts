// Runs the code of the guide to shipped agents, and the README's, as it stands there.
import { globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, test } from 'vitest'
import { RECORD, workspace } from '../adapters/vitest/project.ts'
import { blocksIn, examplesIn, filesOf, ROOT } from '../support/examples.ts'
import { tempDir } from '../support/temp-dir.ts'
import { expectSlugsFixed, fixSlugs } from './task.ts'
import { startVendors } from './vendors.ts'

const PAGE = 'docs/guides/shipped-agents.md'
const AGENTS = join(import.meta.dirname, 'node_modules')
const KEYS = { ANTHROPIC_API_KEY: 'dummy-key', CODEX_API_KEY: 'dummy-key' }
const NO_TELEMETRY = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', PI_OFFLINE: '1', PI_TELEMETRY: '0' }
const project = workspace()

/** A new home and a new place for temporary folders, as variables. */
function newMachine(vendors, TZ = 'UTC') {
  const HOME = tempDir()
  const CODEX_HOME = tempDir()
  writeFileSync(join(CODEX_HOME, 'config.toml'), '[analytics]\nenabled = false\n')
  const PATH = join(AGENTS, '.bin') + delimiter + process.env.PATH
  return { ...vendors.env, ...NO_TELEMETRY, HOME, CODEX_HOME, PATH, TMPDIR: tempDir(), TZ }
}

/** The page's set-up, and its test of one agent. For pi it gives only the arguments, which take the place of Codex's. */
function filesFor(agent) {
  const { 'claude.test.ts': claude, 'codex.test.ts': codex, ...setUp } = filesOf(examplesIn(PAGE))
  const [, args] = /spawn `pi` with `(.*)`/.exec(readFileSync(join(ROOT, PAGE), 'utf8'))
  const pi = codex.replace(/(?<=args = ).*/, args).replace("'codex'", "'pi'")
  return { ...setUp, [`${agent}.test.ts`]: { claude, codex, pi }[agent] }
}

function checkOut(folder, files) {
  const app = project(folder, files)
  app.copy(join(import.meta.dirname, 'fixtures'), '.')
  mkdirSync(app.path('node_modules'))
  symlinkSync(join(AGENTS, '@anthropic-ai'), app.path('node_modules/@anthropic-ai'))
  return app
}

const repoOn = ({ TMPDIR }) => globSync(join(TMPDIR, 'slugs-*'))[0]

async function succeeds(run) {
  const { code, output } = await run
  expect(code, output).toBe(0)
  return output
}

test.for(['claude', 'codex', 'pi'])('%s replays under Vitest after one `respool learn`', async (agent) => {
  const vendors = await startVendors(fixSlugs(agent))
  const [original, clone] = ['original', 'clone'].map((name) => checkOut(`${agent}-${name}`, filesFor(agent)))
  const first = newMachine(vendors)
  await succeeds(original.vitest([], { ...first, ...KEYS, ...RECORD }))
  expectSlugsFixed(repoOn(first))
  await vendors.stop()

  await succeeds(original.respool(['learn', '--', ...original.vitestCommand()], newMachine(vendors)))

  // Under CI a golden is only compared, and one that is missing fails the test.
  clone.copy(original.path('cassettes'), 'cassettes')
  const elsewhere = { ...newMachine(vendors, 'Asia/Kathmandu'), CI: 'true' }
  expect(await succeeds(clone.vitest([], elsewhere))).toMatch(/\d+ calls replayed, 0 live/)
  expectSlugsFixed(repoOn(elsewhere))
  expect(clone.files()).toEqual(original.files())

  clone.edit('slugs/slug.py', 'lower()', 'title()')
  const { code, output } = await clone.vitest([], newMachine(vendors))
  expect(output).toMatch(/^\s*\+ .*title\.title\(\)/m)
  expect(code).toBe(1)
})

test("the README's test of Claude Code replays with no rule", async () => {
  const vendors = await startVendors(({ tools, messages, body }) => {
    if (tools.length === 0 || messages.some(({ role }) => role === 'tool')) return 'Added.'
    const file_path = `${/\/[\w/-]+\/app-\w{6}/.exec(JSON.stringify(body))[0]}/LICENSE`
    return { toolCalls: [{ name: 'Write', arguments: { file_path, content: 'MIT\n' } }] }
  })
  const { 'agent.test.ts': _, ...files } = filesOf(examplesIn('README.md'))
  const app = checkOut('readme', files)
  await succeeds(app.vitest([], { ...newMachine(vendors), ...KEYS, RESPOOL_MODE: 'update' }))
  await vendors.stop()

  const machine = newMachine(vendors)
  expect(await succeeds(app.vitest([], machine))).toMatch(/\d+ calls replayed, 0 live/)
  expect(globSync(join(machine.TMPDIR, 'app-*/LICENSE'))).toHaveLength(1)
})

test.for(['codex', 'pi'])('%s records and replays under the command line', async (agent) => {
  const vendors = await startVendors(() => 'It makes slugs.')
  const lines = blocksIn(PAGE).flatMap(({ code }) => code.split('\n'))
  const app = project(`${agent}-cli`)
  await succeeds(app.run(['git', 'init']))
  const follow = (mode, env) => {
    const line = lines.find((it) => it.startsWith(`npx respool record cassettes/${agent}.yaml`))
    return succeeds(app.run(['sh', '-c', line.replace('npx respool record', `node ${app.respoolBin} ${mode}`)], env))
  }
  await follow('record', { ...newMachine(vendors), ...KEYS })
  await vendors.stop()
  expect(await follow('replay', newMachine(vendors))).toContain('It makes slugs.')
})

test('Codex records and replays over its WebSocket, with no fall-back to HTTP', async () => {
  const steps = [{ toolCalls: [{ name: 'exec', arguments: 'text(6 * 7)' }] }, 'It is 42.']
  const vendors = await startVendors(steps, { sockets: true })
  const app = project('codex-socket')
  await succeeds(app.run(['git', 'init']))
  const codex = (mode, prompt, env) =>
    app.run(['sh', '-c', `node ${app.respoolBin} ${mode} codex.yaml -- codex exec "${prompt}" < /dev/null`], env)
  await succeeds(codex('record', 'Multiply.', { ...newMachine(vendors), ...KEYS }))
  await vendors.stop()

  expect(await succeeds(codex('replay', 'Multiply.', newMachine(vendors)))).toContain('It is 42.')
  const report = await succeeds(app.respool(['report', 'codex.yaml']))
  expect(JSON.parse(report)).toMatchObject({
    api_schema: 'openai-responses',
    status: 'completed',
    turns: 2,
    tool_calls: [{ name: 'exec', ok: true }],
  })
  const { code, output } = await codex('replay', 'Divide.', newMachine(vendors))
  expect(output).toMatch(/^\s*\+ .*Divide\./m)
  expect(code).not.toBe(0)
})
