import { RespoolError } from '../core/errors.ts'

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
