import { existsSync, readFileSync } from 'node:fs'
import { isLineOfStream } from '../../cassette/format/streams/shape-text.ts'
import type { Exchange } from '../../cassette/log.ts'
import { asText } from './describe.ts'
import type { Mismatch } from './mismatches.ts'

/** Comments, shapes and rows quote what a model said, which a request then repeats. */
const isOfReply = (line: string) => /^\s*# ["-]/.test(line) || isLineOfStream(line)

/** The line of the file that holds the recorded side of a difference, or else the line where its exchange starts. */
export function lineOf(
  mismatch: Mismatch,
  exchanges: readonly Exchange[],
  index: number,
  path: string,
): number | undefined {
  const start = exchanges[index]?.line
  const after = asText(mismatch.live).split('\n')
  const changed = asText(mismatch.recorded)
    .split('\n')
    .find((line, i) => line !== after[i])
  const wanted = (mismatch.landmark ?? changed)?.trim().slice(0, 60)
  if (!wanted || wanted.length < 4 || start === undefined || !existsSync(path)) return start
  const lines = readFileSync(path, 'utf8').split('\n', (exchanges[index + 1]?.line ?? 2 ** 31) - 1)
  const holds = (line: string) =>
    (mismatch.landmark ? line.endsWith(`: ${wanted}`) || line.includes(`:"${wanted}"`) : line.includes(wanted)) &&
    !isOfReply(line)
  // History is stored once, so the text may stand in an earlier call.
  const own = lines.findIndex((line, i) => i >= start - 1 && holds(line))
  return (own >= 0 ? own : lines.findLastIndex(holds)) + 1 || start
}
