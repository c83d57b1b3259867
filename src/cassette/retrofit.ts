// Applies new patterns to a recording that was made without them, as if they had been there: their values become
// placeholders in the requests, and ids also in the replies that repeat them.
import { Bindings } from '../values/bindings.ts'
import type { Finder } from '../values/edit/edits.ts'
import { jsonRewriter } from '../values/edit/rewrite.ts'
import type { LearntRule, Rules } from '../values/rules.ts'
import { RunValues } from '../values/run-values.ts'
import { type Entry, isExchange, type Recording } from './log.ts'
import { entryRewriter, type Finders, requestRewriter } from './rewrite.ts'

export interface Retrofit {
  /** Its entries are in the same order, and those with no change are the same objects. */
  recording: Recording
  /** These put the same placeholders into other text of that run, such as its golden. */
  finders: Finders
}

/** `exempt` holds values that stay as they are. The caller adds the rules to the recording. */
export function retrofit(recording: Recording, rules: Rules, exempt: string[] = []): Retrofit {
  const run = new RunValues(undefined, rules)
  for (const value of exempt) run.patterns.exempt.add(value)
  const bindings = new Bindings(run, recording.variables)
  const finders = bindings.retrofitters(run.patterns)
  // An id may stand bare before the place where its pattern finds it.
  searchRequests(recording, (text, place, key) => run.patterns.find(text, place, key))
  const rewrite = entryRewriter(finders)
  const entries = recording.entries.map((entry): Entry => {
    const fresh = rewrite(entry)
    return fresh !== entry && isExchange(fresh) ? { ...fresh, verbatim: false } : fresh
  })
  run.patterns.exempt.clear()
  return { recording: { ...recording, entries, variables: bindings.variables }, finders }
}

/** The entry that stands in `to` where this one stands in `from`, one being a retrofit of the other. */
export function inOtherForm<T extends Entry>(entry: T, from: Recording, to: Recording): T {
  return (to.entries[from.entries.indexOf(entry)] as T | undefined) ?? entry
}

/** The tokens that a rule would take out of a recording's requests. */
export function tokensOf(recording: Recording, rule: LearntRule): string[] {
  const run = new RunValues(undefined, { learnt: { any: { ...rule, id: false } } })
  const bindings = new Bindings(run, recording.variables)
  const { request } = bindings.retrofitters(run.patterns)
  const tokens = new Set<string>()
  searchRequests(recording, (text, place, key) =>
    request(text, place, key).map((edit) => {
      const token = text.slice(edit.start, edit.end)
      return { ...edit, text: () => tokens.add(token) && token }
    }),
  )
  return [...tokens]
}

/** Shows every text of the requests to `find`, and drops what its edits make. */
function searchRequests({ entries }: Recording, find: Finder): void {
  const [inRequest, inArguments] = [requestRewriter(find), jsonRewriter(find)]
  for (const entry of entries) isExchange(entry) ? inRequest(entry.request) : inArguments(entry.args)
}
