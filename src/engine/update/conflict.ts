// A cassette that git could not merge. An update replays from the entries of both sides, and so pays only for the calls
// that neither branch has made.
//
// The sides cannot simply be cut from the markers, since git has merged the lines around those. One branch's new request
// may then stand above the other's old reply. So they are taken from git's index, and where that no longer has them,
// the entries that a marker cuts through are left out.
import { spawnSync } from 'node:child_process'
import { hash } from 'node:crypto'
import { basename, dirname } from 'node:path'
import { decodeCassette } from '../../cassette/format/decode.ts'
import { type Entry, isExchange, type Recording } from '../../cassette/log.ts'
import { invalidFile, RespoolError } from '../../core/errors.ts'
import { followLinks, readText } from '../../core/files.ts'
import { shownPath } from '../../core/text/printable.ts'
import type { Rules } from '../../values/rules.ts'
import type { Advice } from '../explain/advice.ts'

export interface Source {
  recording: Recording
  /** For a merge, the entries that only one side has. Any of them may never be asked for. */
  contested?: Set<Entry>
}

/** What an update replays from. */
export function sourceAt(path: string, advice: Advice): Source {
  const text = readText(path, 'cassette')
  if (!/^<{7} /m.test(text)) return { recording: decodeCassette(text, path) }
  const [ours, theirs] = ([2, 3] as const).map((stage) => sideInIndex(path, stage) ?? sideInMarkers(text, stage, path))
  const first = ours ?? theirs
  if (first) return union(first, theirs ?? first)
  const problem =
    'neither side of its merge conflict can be read. Keep one side of the whole file, or record it afresh:'
  throw invalidFile(shownPath(path), `${problem}\n  ${advice.record}`)
}

function readIfSound(text: string, path: string): Recording | undefined {
  try {
    return decodeCassette(text, path)
  } catch (error) {
    if (error instanceof RespoolError) return undefined
    throw error
  }
}

/** Stage 2 is our side, and 3 is theirs. */
function sideInIndex(path: string, stage: 2 | 3): Recording | undefined {
  const file = followLinks(path)
  const args = ['cat-file', 'blob', `:${stage}:./${basename(file)}`]
  const { status, stdout } = spawnSync('git', args, { cwd: dirname(file), encoding: 'utf8', maxBuffer: Infinity })
  return status === 0 ? readIfSound(stdout.replace(/^\uFEFF/, ''), path) : undefined
}

const SECTIONS: Record<string, number> = { '<': 2, '|': 1, '=': 3, '>': 0 }

function sideInMarkers(text: string, stage: 2 | 3, path: string): Recording | undefined {
  const lines: string[] = []
  /** For each conflict, the first line that this side has in it, and the first after it. Lines count from 1. */
  const conflicts: [number, number][] = []
  let [section, start] = [0, 0]
  for (const line of text.split(/\r\n?|\n/)) {
    const marker = /^([<|=>])\1{6}(?: |$)/.exec(line)?.[1]
    if (marker === '<') start = lines.length + 1
    if (marker === '>') conflicts.push([start, lines.length + 1])
    if (marker) section = SECTIONS[marker] as number
    else if (section === 0 || section === stage) lines.push(line)
  }
  const recording = readIfSound(lines.join('\n'), path)
  if (!recording) return undefined
  const isWhole = ({ line = 0 }: Entry, i: number) => {
    const end = recording.entries[i + 1]?.line ?? lines.findIndex((it, at) => at >= line && /^\w/.test(it)) + 1
    const touching = conflicts.filter(([from, to]) => from < end && to > line)
    return touching.every(([from, to]) => from <= line && to >= end)
  }
  return { ...recording, entries: recording.entries.filter(isWhole) }
}

/** All that an entry asked and was told. */
function digestOf(entry: Entry): string {
  const content = isExchange(entry)
    ? [
        entry.request.url,
        entry.request.json,
        entry.request.bytes,
        Buffer.concat(entry.response.frames).toString('latin1'),
      ]
    : [entry.name, entry.args, entry.result, entry.error]
  return hash('sha256', JSON.stringify(content))
}

/** Our entries, and each of theirs that we lack just before the next that we share. */
function union(ours: Recording, theirs: Recording): Source {
  const firstId = ours.entries.reduce((most, { id = 0 }) => Math.max(most, id + 1), 0)
  const unpaired = Map.groupBy(ours.entries, digestOf)
  const twins = new Map(theirs.entries.map((entry) => [entry.id, unpaired.get(digestOf(entry))?.shift()]))
  const idOf = (id = 0) => twins.get(id)?.id ?? firstId + id

  const before = new Map<Entry, Entry[]>()
  let added: Entry[] = []
  for (const entry of theirs.entries) {
    const twin = twins.get(entry.id)
    const waits = entry.waits?.map((wait) => ({ ...wait, entry: idOf(wait.entry) }))
    if (!twin) added.push({ ...entry, id: idOf(entry.id), ...(waits && { waits }) })
    else {
      before.set(twin, added)
      added = []
    }
  }
  // Neither side's lines are those of the file.
  const entries = [...ours.entries.flatMap((entry) => [...(before.get(entry) ?? []), entry]), ...added]
  for (const entry of entries) entry.line = undefined

  const variables = { ...ours.variables }
  for (const [name, marks] of Object.entries(theirs.variables)) {
    variables[name] = [...new Set(`${variables[name] ?? ''} ${marks}`.match(/\S+/g))].join(' ')
  }
  const recording = { test: ours.test, rules: bothRules(ours.rules, theirs.rules), variables, entries }
  return { recording, contested: new Set(entries.filter((entry) => !before.has(entry))) }
}

function bothRules(ours: Rules = {}, theirs: Rules = {}): Rules {
  return {
    masks: { ...theirs.masks, ...ours.masks },
    variables: { ...theirs.variables, ...ours.variables },
    learnt: { ...theirs.learnt, ...ours.learnt },
    ignore: [...(ours.ignore ?? []), ...(theirs.ignore ?? [])],
    sideTraffic: [...(ours.sideTraffic ?? []), ...(theirs.sideTraffic ?? [])],
  }
}
