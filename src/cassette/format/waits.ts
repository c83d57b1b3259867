// What an entry waited for, as lines that a person can read. The file names an entry by its label, and memory by its id.
//
//   event 3 after tool 1 began     { frame: 2, entry: <the id of tool 1>, until: 'began' }
//   end after call 4 ended         { entry: <the id of call 4>, until: 'ended' }
import type { Wait } from '../log.ts'
import { FormatError } from './errors.ts'

/** A line for each wait whose entry has a label. The others wait for an entry that is no longer in the recording. */
export function formatWaits(waits: Wait[], labels: Map<number | undefined, string>): string[] {
  return waits
    .filter(({ entry }) => labels.has(entry))
    .map(({ frame, entry, until }) => {
      return `${frame === undefined ? 'end' : `event ${frame + 1}`} after ${labels.get(entry)} ${until}`
    })
}

const WAIT = /^(?:end|event ([1-9]\d{0,14})) after ([a-z]+ \d+) (began|ended)$/

export function parseWaits(block: string, ids: Map<string, number>): Wait[] {
  return block.split('\n').flatMap((line, row) => {
    if (line.trim() === '') return []
    const [, event, label, until] = WAIT.exec(line.trim()) ?? []
    if (label === undefined)
      throw new FormatError('a wait reads like "end after call 4 ended" or "event 3 after tool 1 began".', row)
    const entry = ids.get(label)
    if (entry === undefined) throw new FormatError(`there is no ${label} to wait for.`, row)
    return { ...(event && { frame: Number(event) - 1 }), entry, until: until as Wait['until'] }
  })
}
