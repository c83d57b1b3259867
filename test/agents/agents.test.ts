// Runs the code of docs/agents.md as it stands there, with the shipped agents.
import { globSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, test } from 'vitest'
import { RECORD, workspace } from '../adapters/vitest/project.ts'
import { blocksIn, examplesIn } from '../support/examples.ts'
import { tempDir } from '../support/temp-dir.ts'
import { expectSlugsFixed, fixSlugs } from './task.ts'
import { startVendors } from './vendors.ts'

const PAGE = 'docs/agents.md'
const AGENTS = join(import.meta.dirname, 'node_modules')
const KEYS = { ANTHROPIC_API_KEY: 'dummy-key', CODEX_API_KEY: 'dummy-key' }
const NO_TELEMETRY = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', PI_OFFLINE: '1', PI_TELEMETRY: '0' }
const project = workspace()

/** A new home and a new place for temporary folders, as variables. */
function newMachine(vendors, TZ = 'UTC') {
  const HOME = tempDir()
  mkdirSync(join(HOME, '.codex'))
  writeFileSync(join(HOME, '.codex/config.toml'), '[analytics]\nenabled = false\n')
  writeFileSync(join(HOME, '.gitconfig'), '[user]\nname = Test\nemail = test@example.test\n')
  const PATH = join(AGENTS, '.bin') + delimiter + process.env.PATH
  return { ...vendors.env, ...NO_TELEMETRY, HOME, PATH, TMPDIR: tempDir(), TZ }
}

/** A project with the page's configuration, and its test of that agent. */
function checkOut(folder, agent) {
  const examples = examplesIn(PAGE).filter(({ name }) => ['vitest.config.ts', `${agent}.test.ts`].includes(name))
  const app = project(folder, Object.fromEntries(examples.map(({ name, code }) => [name, code])))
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
  const [original, clone] = [checkOut(`${agent}-original`, agent), checkOut(`${agent}-clone`, agent)]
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

test.for(['codex', 'pi'])('%s records and replays under the command line', async (agent) => {
  const vendors = await startVendors(() => 'It makes slugs.')
  const lines = blocksIn(PAGE).flatMap(({ code }) => code.split('\n'))
  const app = project(`${agent}-cli`)
  await succeeds(app.run(['git', 'init']))
  const follow = (mode, env) => {
    const line = lines.find((it) => it.startsWith(`respool ${mode} cassettes/${agent}.yaml`))
    return succeeds(app.run(['sh', '-c', `node ${line.replace('respool', app.respoolBin)}`], env))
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
