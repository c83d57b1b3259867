import { InvalidArgumentError, Option } from 'commander'
import { RespoolError } from '../core/errors.ts'
import { FAIL_KINDS, type FailKind } from '../report/diff/fail-kinds.ts'

/** Collects the values of a flag that may be repeated. */
export const repeated = (value: string, earlier: unknown): string[] => [
  ...(Array.isArray(earlier) ? earlier : []),
  value,
]

/** Otherwise `record -- python agent.py` would run agent.py, and save a cassette called python. */
export function checkCassetteComesFirst(verb: string, command: string[]): void {
  const dashes = process.argv.indexOf('--')
  if (dashes >= 0 && process.argv.length - dashes - 1 > command.length) {
    throw new RespoolError('usage', `Name the cassette before "--": respool ${verb} <cassette> -- <command...>`)
  }
}

export const DASHES_HINT = 'Put "--" before the command that respool is to run. Add --help to see an example.'

const FORMATS = ['text', 'json', 'markdown', 'html'] as const

export type Format = (typeof FORMATS)[number]

export const formatOption = (): Option =>
  new Option('--format <format>', 'markdown fits a pull-request comment, and html is one self-contained page')
    .choices(FORMATS)
    .default('text')

export const failOnOption = (): Option =>
  new Option('--fail-on <kinds>', `exit 1 only for these, separated by commas: ${FAIL_KINDS.join(', ')}`).argParser(
    (value, earlier: string[] = []) => {
      const kinds = value.split(',').map((kind) => kind.trim())
      if (kinds.every((kind) => FAIL_KINDS.includes(kind as FailKind))) return [...earlier, ...kinds]
      throw new InvalidArgumentError(`Allowed kinds are ${FAIL_KINDS.join(', ')}.`)
    },
  )

/** The two halves of a flag's `name=value`. */
export function pairIn(text: string, flag: string, what: string): [name: string, value: string] {
  const at = text.indexOf('=')
  if (at > 0 && at < text.length - 1) return [text.slice(0, at), text.slice(at + 1)]
  throw new RespoolError('usage', `${flag} takes name=${what}, with neither empty, and got ${JSON.stringify(text)}.`)
}
