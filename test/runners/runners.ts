// The three runners, behind one way to write a project and to run it. Test files are written as ES modules that import
// `RUNNER`, and are turned into CommonJS for Jest.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { configWith } from '../adapters/vitest/project.ts'

const commonJs = (source) =>
  source
    .replace(/^import (.*) from ('.*')$/gm, 'const $1 = require($2)')
    .replace(/^export async function (\w+)/gm, 'exports.$1 = async function')

const NODE_REPORTER = `
export default async function* (events) {
  const assertionResults = []
  for await (const { type, data } of events) {
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const status = data.skip ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed'
    const cause = data.details.error?.cause
    assertionResults.push({ title: data.name, status, failureMessages: cause ? [cause.message ?? cause] : [] })
  }
  yield JSON.stringify({ testResults: [{ assertionResults }] })
}`

export const vitest = {
  name: 'vitest',
  source: (text) => text.replaceAll('RUNNER', 'respool/vitest'),
  config: (options) => ({ 'vitest.config.js': configWith(options) }),
  command: ['../node_modules/vitest/vitest.mjs', 'run'],
  report: (path) => ['--reporter=default', '--reporter=json', `--outputFile.json=${path}`],
  advised: 'npx vitest run',
  updateFlag: '-u',
  concurrently: 'test.concurrent',
  expectedToFail: 'test.fails',
  withOptions: (options, title) => `test.extend({ cassetteOptions: ${options} })('${title}'`,
}

export const jest = {
  name: 'jest',
  source: (text) => commonJs(text.replaceAll('RUNNER', 'respool/jest')),
  config: (options) => ({
    'package.json': JSON.stringify({
      jest: { testEnvironment: 'respool/jest-environment', setupFilesAfterEnv: ['./setup.js'], transform: {} },
    }),
    'setup.js': `require('respool/jest').configure(${options})`,
  }),
  command: ['../node_modules/jest/bin/jest.js'],
  report: (path) => ['--json', `--outputFile=${path}`],
  advised: 'npx jest',
  updateFlag: '-u',
  concurrently: 'test.concurrent',
  expectedToFail: 'test.failing',
  withOptions: vitest.withOptions,
}

export const nodeTest = {
  name: 'node-test',
  source: (text) =>
    text.replace(/^.*'RUNNER'$/m, (line) => `${line.replace('RUNNER', 'respool/node-test')}\nimport './setup.js'`),
  config: (options) => ({
    'setup.js': `import { configure } from 'respool/node-test'\nconfigure(${options})`,
    'reporter.mjs': NODE_REPORTER,
  }),
  command: ['--test'],
  report: (path) => [
    ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
    ...['--test-reporter=./reporter.mjs', `--test-reporter-destination=${path}`],
  ],
  advised: 'node --test',
  updateFlag: '--test-update-snapshots',
  concurrently: 'test',
  expectedToFail: 'test.todo',
  withOptions: (options, title) => `test('${title}', { cassetteOptions: ${options} }`,
}

/** A project of `runner`. `tests` in the result of `test` is keyed by each test's own title. */
export function projectOf(workspace, runner, name, sources, options = '{}') {
  const project = workspace(`${runner.name}-${name}`, runner.config(options))
  const add = (files) =>
    project.write(Object.fromEntries(Object.entries(files).map(([file, text]) => [file, runner.source(text)])))
  add(sources)
  const command = (...args) => [process.execPath, ...runner.command, ...args]
  async function test(args = [], env = {}) {
    const path = join(project.env.TMPDIR, `${crypto.randomUUID()}.json`)
    const run = await project.run(command(...runner.report(path), ...args), env)
    const results = JSON.parse(readFileSync(path, 'utf8')).testResults.flatMap((file) => file.assertionResults)
    const tests = results.map(({ title, status, failureMessages }) => [
      title,
      { status, message: failureMessages.join('\n') },
    ])
    return { ...run, tests: Object.fromEntries(tests), ...countsIn(run.output) }
  }
  return Object.assign(project, { add, command, test })
}

/** The sums of the summary's lines, of which node:test prints one for each file. */
function countsIn(output) {
  const lines = [...output.matchAll(/respool {2}(\d+) calls? replayed, (\d+) live/g)]
  const sum = (group) => lines.reduce((total, line) => total + Number(line[group]), 0)
  return { replayed: sum(1), live: sum(2), summaries: lines.length }
}

/** Runs the command that a failure advises, as a shell would. */
export function follow(project, message, pattern, env = {}) {
  const advised = pattern.exec(message)?.[0]
  if (!advised) throw new Error(`No advice in: ${message}`)
  return project.run(['sh', '-c', advised.replace('npx ', '../node_modules/.bin/')], env)
}
