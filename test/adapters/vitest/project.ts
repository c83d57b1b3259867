// A user's project in a temporary folder, with the built package installed, and real child processes to run in it.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { afterAll } from 'vitest'

export const REPO = join(import.meta.dirname, '../../..')

export const configWith = (options = '', test = '') => `
import { respool } from 'respool/vitest/plugin'
import { defineConfig } from 'vitest/config'
export default defineConfig({ plugins: [respool(${options})], test: { ${test} } })`

/** A model client with no SDK, which is quick to load. */
export const ASK = `
export async function ask(prompt, { system = 'Be brief.', model = 'm', tools } = {}) {
  const messages = [{ role: 'system', content: system }, { role: 'user', content: prompt }]
  const body = JSON.stringify({ model, messages, tools })
  const response = await fetch(process.env.MODEL_URL + '/v1/chat/completions', { method: 'POST', body })
  const json = await response.json()
  if (!response.ok) throw new Error(json.error.message)
  return json.choices[0].message.content
}`

export const echo = ({ messages }) => `echo ${messages.at(-1).content}`

/** Call this at the top of a test file. Its projects share one node_modules, and are removed at the end. */
export function workspace(built = REPO) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'respool-test-')))
  afterAll(() => fs.rmSync(root, { recursive: true, force: true }))
  const modules = join(root, 'node_modules')
  // A copy, because Vitest treats a linked package as the project's own source.
  for (const part of ['package.json', 'bin', 'dist']) {
    fs.cpSync(join(built, part), join(modules, 'respool', part), { recursive: true })
  }
  // A node_modules folder that holds another version of Vitest to try.
  const dependencies = process.env.VITEST_UNDER_TEST ? [process.env.VITEST_UNDER_TEST] : []
  for (const from of [...dependencies, join(REPO, 'node_modules')]) {
    for (const name of fs.readdirSync(from).filter((name) => name === '.bin' || !name.startsWith('.'))) {
      if (!fs.existsSync(join(modules, name))) fs.symlinkSync(join(from, name), join(modules, name))
    }
  }
  fs.mkdirSync(join(root, 'tmp'))
  return (name, files = {}) => new Project(root, name).write({ 'package.json': '{ "type": "module" }', ...files })
}

export type Run = Awaited<ReturnType<Project['vitest']>>

export class Project {
  constructor(root, name) {
    this.dir = join(root, name)
    this.vitestBin = join(root, 'node_modules/vitest/vitest.mjs')
    this.respoolBin = join(root, 'node_modules/respool/bin/respool.js')
    // Nothing is inherited: no provider's variables, no CI, and nothing of the Vitest that runs this.
    this.env = { PATH: process.env.PATH, HOME: root, TMPDIR: join(root, 'tmp'), NO_COLOR: '1', DO_NOT_TRACK: '1' }
    this.env.NODE_COMPILE_CACHE = process.env.NODE_COMPILE_CACHE
  }

  path = (file) => join(this.dir, file)
  read = (file) => fs.readFileSync(this.path(file), 'utf8')
  has = (file) => fs.existsSync(this.path(file))
  remove = (file) => fs.rmSync(this.path(file), { recursive: true })
  copy = (from, to) =>
    fs.cpSync(from, this.path(to), { recursive: true, filter: (path) => !path.endsWith('node_modules') })

  write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(this.path(file)), { recursive: true })
      fs.writeFileSync(this.path(file), content)
    }
    return this
  }

  edit(file, from, to) {
    if (!this.read(file).includes(from)) throw new Error(`${file} does not hold ${from}`)
    this.write({ [file]: this.read(file).replace(from, () => to) })
  }

  /** The text of each file under a folder. */
  files(folder = 'cassettes') {
    const entries = this.has(folder) ? fs.readdirSync(this.path(folder), { recursive: true, withFileTypes: true }) : []
    const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
    return Object.fromEntries(
      paths.sort().map((path) => [relative(this.path(folder), path), fs.readFileSync(path, 'utf8')]),
    )
  }

  start([program, ...args], env = {}) {
    const child = spawn(program, args, {
      cwd: this.dir,
      env: { ...this.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    })
    const seen = { stdout: '', stderr: '' }
    for (const name of Object.keys(seen)) {
      child[name].setEncoding('utf8').on('data', (chunk) => {
        seen[name] += chunk
      })
    }
    const done = once(child, 'close').then(([code]) => ({ code, ...seen, output: seen.stdout + seen.stderr }))
    return { child, done }
  }

  run = (command, env) => this.start(command, env).done
  vitestCommand = (...args) => [process.execPath, this.vitestBin, 'run', ...args]
  respool = (args, env) => this.run([process.execPath, this.respoolBin, ...args], env)

  /** `tests` is keyed by "file > suite > title". */
  async vitest(args = [], env = {}) {
    const report = join(this.env.TMPDIR, `${crypto.randomUUID()}.json`)
    const flags = ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`]
    const result = await this.run(this.vitestCommand(...flags, ...args), env)
    if (!fs.existsSync(report)) throw new Error(result.output)
    const { testResults } = JSON.parse(fs.readFileSync(report, 'utf8'))
    const entries = testResults.flatMap(({ name, message, status, assertionResults }) => [
      [relative(this.dir, name), { status, message }],
      ...assertionResults.map(({ ancestorTitles, title, status, failureMessages, meta }) => [
        [relative(this.dir, name), ...ancestorTitles, title].join(' > '),
        { status, message: failureMessages.join('\n'), meta },
      ]),
    ])
    return { ...result, tests: Object.fromEntries(entries) }
  }
}

/** The message of the test that explains a test's miss, which may be its own. */
export const explanationOf = ({ tests }, name) =>
  tests[/Explained at: +(.*)/.exec(tests[name].message)?.[1] ?? name].message

export const RECORD = { RESPOOL_MODE: 'record' }
