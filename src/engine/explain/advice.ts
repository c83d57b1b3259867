import { relative } from 'node:path'
import { shellWord } from '../../core/text/printable.ts'

/** How a message tells its reader to fix things. That depends on what ran the cassette. */
export interface Advice {
  /** The command that brings this cassette up to date, or makes it. */
  update: string
  /** The command that records all of it again. */
  record: string
  /** The command that takes a prompt edit into it. */
  accept: string
  /** The command that finds what varies between its runs. */
  learn: string
  /** The end of a sentence on how to run an update that gets no dummy key. */
  withoutDummyKeys: string
  /** A clause on keeping a call out of the cassette. */
  leaveOut: string
  mask(name: string, pattern: RegExp): string
  variable(name: string, pattern: RegExp): string
  ignore(path: string): string
  sideTraffic(pattern: string): string
  /** A sentence, without its full stop, on giving a run a variable or mask that the cassette has. */
  declare(kind: 'mask' | 'variable', name: string): string
}

/** `test` runs the one test, and `suite` every test that shares its prompts. */
export function adviceFor(test = thisCommand(), suite = test): Advice {
  return {
    update: `RESPOOL_MODE=update ${test}`,
    record: `RESPOOL_MODE=record ${test}`,
    accept: `npx respool accept -- ${suite}`,
    learn: `npx respool learn -- ${suite}`,
    withoutDummyKeys: "set respool's option dummyKeys: [], and for a child process set that variable to nothing",
    leaveOut: 'leave the call out with the `capture` option',
    mask: (name, pattern) => `cassette.mask('${name}', /${pattern.source}/${pattern.flags})`,
    variable: (name, pattern) => `cassette.variable('${name}', /${pattern.source}/${pattern.flags})`,
    ignore: (path) => `ignore: [${quoted(path)}]`,
    sideTraffic: (pattern) => `sideTraffic: [${quoted(pattern)}]`,
    declare: (kind, name) => `Call cassette.${kind}('${name}', ...) before this request`,
  }
}

const quoted = (text: string) => JSON.stringify(text).replace(/^"([^']*)"$/, "'$1'")

function thisCommand(): string {
  if (process.env.VITEST) return 'npx vitest run'
  if (process.env.JEST_WORKER_ID) return 'npx jest'
  const script = process.argv[1]
  if (!script) return '<your test command>'
  return `node ${process.env.NODE_TEST_CONTEXT ? '--test ' : ''}${shellWord(relative('.', script))}`
}
