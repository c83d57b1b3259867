// node:test as the shared code sees it.
import { parseArgs } from 'node:util'
import { shellWord } from '../../core/text/printable.ts'
import { type Runner, titlePattern } from '../../runner/adapter/runner.ts'

/** The flags that a test file may need in order to load. Node passes many more to the process of each file. */
const LOADING = ['import', 'require', 'loader', 'conditions', 'env-file']

export function nodeTestRunner(): Runner {
  const options = Object.fromEntries(LOADING.map((name) => [name, { type: 'string' as const }]))
  const { tokens } = parseArgs({ args: process.execArgv, options, strict: false, tokens: true })
  const flags = tokens.flatMap((token) => {
    if (token.kind !== 'option') return []
    if (LOADING.includes(token.name)) return `--${token.name}=${token.value}`
    return /^experimental-(?:transform-types|test-module-mocks)$/.test(token.name) ? token.rawName : []
  })
  const runAll = ['node', ...new Set(flags), '--test'].map(shellWord).join(' ')
  const isCi = !['', '0', 'false'].includes(process.env.CI ?? '')
  return {
    root: process.cwd(),
    goldens: process.execArgv.includes('--test-update-snapshots') ? 'all' : isCi ? 'none' : 'new',
    runAll,
    command({ file, test, updatesGoldens }) {
      const pattern = test ? ` --test-name-pattern=${shellWord(patternFor(test.titles, test.others))}` : ''
      return `${runAll}${updatesGoldens ? ' --test-update-snapshots' : ''}${pattern} ${file}`
    },
    howToTake: "Import test from 'respool/node-test' and use its cassette: test('…', async (t) => { t.cassette … }).",
    outsideTests: 'Module scope, before and after',
  }
}

/** A subtest is declared only when its parent runs, so the pattern is that of the outermost test around it. */
function patternFor(titles: string[], others: string[][]): string {
  const outermost = others.find((other) => other.every((title, i) => title === titles[i])) ?? titles
  return `^${outermost.map(titlePattern).join(' ')}$`
}
