import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { firstExamples, readmeExample } from '../support/examples.ts'

const ROOT = join(import.meta.dirname, '../..')
const NODE_DIRS = process.env.NODE_DIRS?.split(delimiter) ?? [dirname(process.execPath)]
const scratch = mkdtempSync(join(tmpdir(), 'respool-packed-'))
const outside = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|CI$)/.test(name)))

/** A new project with `packages` installed, and commands run in it by the Node of `nodeDir`. */
function project(name, nodeDir, packages) {
  const cwd = join(scratch, name)
  const env = {
    ...outside,
    PATH: [nodeDir, ...outside.PATH.split(delimiter).filter((dir) => !dir.includes('node_modules'))].join(delimiter),
  }
  const run = (command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' })
  mkdirSync(cwd)
  run('npm', 'init', '-y')
  run('npm', 'install', ...packages)
  return { cwd, env, run }
}

let tarball
beforeAll(() => {
  const packed = execFileSync('npm', ['pack', '--json', '--pack-destination', scratch], { cwd: ROOT, encoding: 'utf8' })
  tarball = join(scratch, JSON.parse(packed)[0].filename)
})
afterAll(() => rmSync(scratch, { recursive: true }))

test('publint finds nothing', () => {
  const { status, stdout } = spawnSync('publint', ['--strict', tarball], { encoding: 'utf8' })
  expect(status, stdout).toBe(0)
})

test('the demo runs from a git URL', () => {
  const { run } = project('git', dirname(process.execPath), [`git+${pathToFileURL(ROOT)}`])
  expect(run('npx', 'respool', 'demo', 'out')).toContain('The system prompt changed')
})

describe.for(NODE_DIRS.map((dir, i) => [dir, i]))('installed from the tarball, with %s', ([nodeDir, i]) => {
  let installed
  beforeAll(() => {
    installed = project(`node-${i}`, nodeDir, [tarball, 'vitest', 'openai', 'typescript', '@types/node'])
  })

  test('the demo runs, and leaves cassettes that verify', () => {
    expect(installed.run('npx', 'respool', 'demo', 'out')).toContain('The system prompt changed')
    installed.run('npx', 'respool', 'verify', 'out')
  })

  test("the README's first screen gives a passing replay", () => readmeExample(installed.cwd, installed.env))

  test('its types check', () => {
    const files = firstExamples().map(({ name }) => name.replace(/\.m?ts$/, '.types.mts'))
    for (const [n, { code }] of firstExamples().entries()) writeFileSync(join(installed.cwd, files[n]), code)
    installed.run(
      'npx',
      'tsc',
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      '--types',
      'node',
      ...files,
    )
    for (const file of files) rmSync(join(installed.cwd, file))
  })

  test('it exports what the docs show, and no more', () => {
    const exportsOf = (entry) =>
      installed.run('node', '-e', `import('${entry}').then((it) => console.log(Object.keys(it).join(' ')))`).trim()
    expect(['respool', 'respool/msw', 'respool/properties', 'respool/vitest/plugin'].map(exportsOf)).toEqual([
      'ChatCompletionAccumulator FatalToolError ProviderError RespoolError completionResponse diffReports fallback formatReport httpProvider openCassette parseCompletion parseReport readCompletion replayProvider runAgent scriptedResponse startScriptedServer withCassette withScript',
      'handlers',
      'HarnessFailure brokenInvariants brokenRequestRules cassettesAreExact checkHarness cut diffSeesBehaviour framingDoesNotMatter injectFault modelText pieceLengths replayRepeatsTheRecording reportUsage reportsAreSound reportsStayReadable script scriptedReply secretValue secretsStayOut toolCallsComeFirst ttftIsNeverZero usageAddsUp wireName',
      'respool',
    ])
  })
})
