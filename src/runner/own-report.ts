import type { Finders } from '../cassette/rewrite.ts'
import { isObject, type Json } from '../core/json/values.ts'
import type { Report } from '../report/schema/report.ts'
import { Bindings } from '../values/bindings.ts'
import type { Finder } from '../values/edit/edits.ts'
import { jsonRewriter } from '../values/edit/rewrite.ts'
import { placeholdersIn, replacing } from '../values/placeholders.ts'
import { RunValues } from '../values/run-values.ts'

const rewritten = (report: Report, rewrite: (value: Json) => Json) =>
  rewrite(report as unknown as Json) as unknown as Report

export const rewriteReport = (report: Report, find: Finder): Report => rewritten(report, jsonRewriter(find))

/** The members that hold what the model said. */
const REPLIES = new Set(['final_message', 'structured_output', 'args', 'text'])
const LISTS = new Set(['tool_calls', 'turn_details', 'conversations', 'actions'])

/** The Report with a cassette's placeholders, placed as the cassette places them in replies and in requests. */
export function withPlaceholders(report: Report, bindings: Bindings): Report {
  const finders = { request: bindings.hideInRequest, result: bindings.hideInResult }
  return rewriteReport(
    bindings.tentatively(() => rewriteAsTraffic(report, finders)),
    bindings.forReaders,
  )
}

export function rewriteAsTraffic(report: Report, { request, result }: Pick<Finders, 'request' | 'result'>): Report {
  const [inReply, inRequest] = [jsonRewriter(result), jsonRewriter(request)]
  const hide = (part: Json): Json => {
    if (!isObject(part)) return inRequest(part)
    const members = Object.entries(part).map(([key, value]) => {
      if (value === undefined) return [key, value]
      if (LISTS.has(key) && Array.isArray(value)) return [key, value.map(hide)]
      return [key, REPLIES.has(key) ? inReply(value) : inRequest(value)]
    })
    return Object.fromEntries(members)
  }
  return rewritten(report, hide)
}

/** Two Reports with no cassette to go by, made comparable: this machine's folders and date become placeholders. */
export function madeComparable(a: Report, b: Report, variables: [name: string, value: string][]): [Report, Report] {
  const hide = (report: Report, other: Report) => {
    const hidden = hiddenHere(report, variables, false)
    const hasTooFew = foldersIn(hidden).length < foldersIn(other).length
    return hasTooFew ? hiddenHere(report, variables, true) : hidden
  }
  const [before, after] = [hide(a, b), hide(b, a)]
  if (foldersIn(b).length === 0) return [before, numberedAs(before, after)]
  return foldersIn(a).length === 0 ? [numberedAs(after, before), after] : [before, after]
}

/**
 * A temporary folder may be deleted by now, and its name may look ordinary. With `expectsFolders`, every folder under the
 * system's temporary one is taken for one.
 */
function hiddenHere(report: Report, variables: [string, string][], expectsFolders: boolean): Report {
  const run = RunValues.here(process.cwd())
  for (const [name, value] of variables) run.declared.declare(name, value)
  const bindings = new Bindings(run)
  const find: Finder = (text, place) => {
    if (expectsFolders) run.temporary.assumeIn(text)
    return bindings.hideInRequest(text, place)
  }
  return rewriteReport(rewriteReport(report, find), bindings.forReaders)
}

/** The placeholders of temporary folders, in order of appearance. */
const foldersIn = (report: Report): string[] => [...new Set(JSON.stringify(report).match(/\{\{tmp\d+\}\}/g))]

/** Renumbers `report`'s folders as `model` has them. A cassette's `{{tmp2}}` may be the first that its Report shows. */
function numberedAs(model: Report, report: Report): Report {
  const [own, theirs] = [foldersIn(report), foldersIn(model)]
  const names = [...theirs, ...own.filter((name) => !theirs.includes(name))]
  const renamed = new Map(own.map((name, i) => [name, names[i]]))
  return rewriteReport(report, (text, place) =>
    (place === 'json' ? [] : placeholdersIn(text, () => false)).flatMap((found) => {
      const name = renamed.get(found.source)
      return name ? [replacing(found, name)] : []
    }),
  )
}
