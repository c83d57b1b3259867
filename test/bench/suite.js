// A Vitest suite whose tests call a model through the `openai` SDK, with Vitest's default pool and isolation.
import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { timed } from './measure.js'

const [FILES, TESTS] = [24, 4]
const here = (path) => join(import.meta.dirname, path)
const quoted = JSON.stringify
const upTo = (count) => [...Array(count).keys()]

/** A copy in node_modules, since Vitest would compile a linked package as it does the tests. */
function install(scratch) {
  const modules = join(scratch, 'node_modules')
  for (const part of ['package.json', 'bin', 'dist'])
    cpSync(here(`../../${part}`), join(modules, 'respool', part), { recursive: true })
  for (const name of readdirSync(here('../../node_modules')).filter((it) => !it.startsWith('.')))
    symlinkSync(here(`../../node_modules/${name}`), join(modules, name))
}

function testFile(name, place, talkFile) {
  const head = `import { readFileSync } from 'node:fs'
import { check, sdkClient } from ${quoted(here('clients.js'))}
const talk = JSON.parse(readFileSync(${quoted(talkFile)}, 'utf8'))
const run = await sdkClient(talk)
const place = { ...${quoted(place)}, talk }`
  const [imports, test] =
    name === 'respool'
      ? ["import { test } from 'respool/vitest'", 'async ({ cassette }) => check(talk, await run(place.origin))']
      : [
          `import { test } from 'vitest'\nimport { replay } from ${quoted(here(`contestants/${name}.js`))}`,
          'async () => check(talk, await replay(place, run))',
        ]
  return [imports, head, ...upTo(TESTS).map((i) => `test('case ${i}', ${test})`)].join('\n')
}

/** A job for each of `places`, which say where a contestant's recording of the talk is. */
export function suiteJobs(places, talkFile, scratch) {
  install(scratch)
  const jobs = Object.entries(places).map(([name, place]) => {
    const root = join(scratch, `suite-${name}`)
    mkdirSync(root)
    const config =
      name === 'respool'
        ? "import { respool } from 'respool/vitest/plugin'\nexport default { plugins: [respool()] }"
        : 'export default {}'
    writeFileSync(join(root, 'vitest.config.mjs'), config)
    for (const file of upTo(FILES)) {
      writeFileSync(join(root, `f${file}.test.mjs`), testFile(name, place, talkFile))
      for (const i of name === 'respool' ? upTo(TESTS) : [])
        cpSync(join(place.dir, 'run.yaml'), join(root, `cassettes/f${file}/case-${i}.yaml`))
    }
    const vitest = [here('../../node_modules/vitest/vitest.mjs'), 'run']
    return [name, () => timed(() => promisify(execFile)(process.execPath, vitest, { cwd: root }))]
  })
  return Object.fromEntries(jobs)
}
