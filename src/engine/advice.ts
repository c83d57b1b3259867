import { relative } from 'node:path'
import { shellWord } from '../core/printable.ts'

/** How a message tells its reader to fix things. That depends on what ran the cassette. */
export interface Advice {
  /** The command that records this cassette again. */
  record: string
  /** The command that takes a prompt edit into it. */
  accept: string
  mask(name: string, pattern: RegExp): string
  variable(name: string): string
  ignore(path: string): string
}

/** `test` runs the one test, and `suite` every test that shares its prompts. */
export function adviceFor(test = thisCommand(), suite = test): Advice {
  return {
    record: `RESPOOL_MODE=record ${test}`,
    accept: `npx respool accept -- ${suite}`,
    mask: (name, pattern) => `cassette.mask('${name}', /${pattern.source}/${pattern.flags})`,
    variable: (name) => `cassette.variable('${name}', ${name})`,
    ignore: (path) => `ignore: [${JSON.stringify(path).replace(/^"([^']*)"$/, "'$1'")}]`,
  }
}

function thisCommand(): string {
  if (process.env.VITEST) return 'npx vitest run'
  const script = process.argv[1]
  if (!script) return '<your test command>'
  return `node ${process.env.NODE_TEST_CONTEXT ? '--test ' : ''}${shellWord(relative('.', script))}`
}
