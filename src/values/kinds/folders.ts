// The folders that every machine has: the project's root, the home, and the place for temporary folders.
// A known folder's other spellings follow it. With the root at /srv/dev/my-app:
//
//   /srv/dev/my-app/a.js   {{root}}/a.js          -srv-dev-my-app   {{root:dashes}}
//   %2Fsrv%2Fdev%2Fmy-app  {{root:url}}           my-app            {{root:name}}
import { existsSync, realpathSync } from 'node:fs'
import { offsetsOf, type Place, runsOn } from '../edit/edits.ts'
import { derivationOf, inForm, spellingsIn } from '../forms.ts'
import type { Placeholder } from '../placeholders.ts'
import {
  agrees,
  type Binding,
  type Facts,
  fingerprint,
  type Guess,
  type Kind,
  type Occurrence,
  occurrence,
  occurrencesOf,
} from './kind.ts'

export interface Surroundings {
  root?: string
  home?: string
  tmp?: string
}

/** The mark of a folder that was `/`, as a container's home or working directory can be. */
export const WAS_TOP = '/'
/** The mark of a folder whose name had no capitals, so that the recording cannot tell whether the agent lowered them. */
const WAS_LOWER = 'lower'

export class NamedFolders implements Kind {
  readonly standsFor = standsForFolder
  readonly marksOf = marksOfFolder
  readonly #surroundings: () => Surroundings
  #spellings: Map<string, string[]> | undefined

  constructor(surroundings: () => Surroundings) {
    this.#surroundings = surroundings
  }

  /** The spellings of each folder. The top of the file system has none, since it starts every path. */
  get spellings(): Map<string, string[]> {
    this.#spellings ??= new Map(
      Object.entries(this.#surroundings()).map(([name, path]) => [name, spellingsOfFolder(path)]),
    )
    return this.#spellings
  }

  /** The names of the folders that are `/` in this run. */
  get atTop(): string[] {
    return [...this.spellings].flatMap(([name, paths]) => (paths.length === 0 ? name : []))
  }

  owns(name: string): boolean {
    return name === 'root' || name === 'home' || name === 'tmp'
  }

  find(text: string, place: Place): Occurrence[] {
    if (place !== 'text') return []
    const found: Occurrence[] = []
    const hasPath = /[\\/%]/.test(text)
    for (const [name, paths] of this.spellings) {
      for (const value of paths) {
        const facts: Facts = { kind: this, name, identity: name, value, reach: this.#reachOf(name, value) }
        if (hasPath) found.push(...occurrencesOf(text, facts, offsetsOfFolder))
        if (name !== 'tmp') found.push(...derivedOccurrences(text, facts))
      }
    }
    return hasPath && this.spellings.get('home')?.length === 0 ? found.concat(this.#dotFiles(text)) : found
  }

  *guesses({ name, form }: Placeholder, text: string, at: number): Iterable<Guess> {
    const paths = this.spellings.get(name) ?? []
    // The top of the file system is `/` alone, and nothing at the start of a longer path.
    const values = paths.length === 0 ? ['', '/'] : form === 'slash' ? paths : []
    for (const value of values) {
      const spelling = inForm(value, form)
      if (text.startsWith(spelling || '/', at)) yield { length: spelling.length, binding: { identity: name, value } }
    }
  }

  ownValue(name: string): Binding | undefined {
    const paths = this.spellings.get(name)
    return paths && { identity: name, value: paths[0] ?? '' }
  }

  /** The home tells who recorded, and so does a root inside it. `/tmp` is on every machine, and is meant literally. */
  #reachOf(name: string, path: string): Facts['reach'] {
    if (name === 'tmp') return path === '/tmp' ? 'nowhere' : 'echoes'
    const isInHome = this.spellings.get('home')?.some((home) => offsetsOfFolder(home, path).includes(0))
    return isInHome ? 'everywhere' : 'results'
  }

  /** With the home at `/`, a path such as `/.config` is in it. */
  #dotFiles(text: string): Occurrence[] {
    const facts: Facts = { kind: this, name: 'home', identity: 'home', value: '', form: 'slash', reach: 'results' }
    return [...text.matchAll(/(?<![\w.~*})/\\-])\/(?=\.[a-z])/gi)].map(({ index }) => occurrence(index, '/', facts))
  }
}

/** The ways a folder is written: as given, through symbolic links, and with forward slashes on Windows. */
export function spellingsOfFolder(folder: string): string[] {
  const paths = [folder, ...(existsSync(folder) ? [realpathSync.native(folder)] : [])]
  const spellings = paths
    .map((path) => path.replace(/[\\/]+$/, ''))
    .flatMap((path) => [path, path.replaceAll('\\', '/')])
  return [...new Set(spellings)].filter((path) => /[\\/]./.test(path))
}

const IN_SEGMENT = /^(?:[\p{L}\p{N}_-]|\.[\p{L}\p{N}])/u
/** After one of these, a slash continues a relative path, a glob or an interpolation. */
const BEFORE_RELATIVE = /[\p{L}\p{N}_.~*})-]/u
const SEVERAL_SEGMENTS = /[^\\/:][\\/]./

export const endsSegment = (text: string, at: number): boolean => !IN_SEGMENT.test(text.slice(at, at + 2))

/** `git diff --no-index` puts `a` or `b` before an absolute path. */
export const followsDiffPrefix = (text: string, at: number): boolean =>
  /(?:^|[\s"])[ab]$/.test(text.slice(Math.max(0, at - 2), at))

/** Where `folder` stands in `text` as whole path segments. */
export function offsetsOfFolder(folder: string, text: string): number[] {
  return offsetsOf(folder, text).filter((at) => {
    const end = at + folder.length
    const isClosingTag = text[at - 1] === '<' && text[end] === '>'
    const starts = !runsOn(text, at, BEFORE_RELATIVE) || (SEVERAL_SEGMENTS.test(folder) && followsDiffPrefix(text, at))
    return starts && endsSegment(text, end) && !isClosingTag
  })
}

/** A last segment such as `app` is an ordinary word, and tells nothing. */
const isDistinctive = (name: string) => name.length >= 6 && /[\d_.-]|[a-z][A-Z]/.test(name)

const derivedSpellings = new Map<string, [spelling: string, form: string][]>()

function derivedSpellingsOf(path: string): [spelling: string, form: string][] {
  const forms = [
    'lower',
    ...(SEVERAL_SEGMENTS.test(path) ? ['dashes', 'dashes lower'] : []),
    ...(isDistinctive(inForm(path, 'name')) ? ['name', 'name lower'] : []),
  ]
  const spellings = [...spellingsIn(path, forms)].filter((pair): pair is [string, string] => pair[1] !== undefined)
  // Some programs make a dash of every character that is no letter or digit.
  const dashed = spellings.filter(([, form]) => form.startsWith('dashes'))
  const all = [...dashed.map(([it, form]) => [it.replace(/[^A-Za-z\d]/g, '-'), form] as [string, string]), ...spellings]
  return [...new Map(all)]
}

/** A folder in lower case, with dashes for its slashes, or by its last segment alone. */
export function derivedOccurrences(text: string, facts: Facts): Occurrence[] {
  // The same few paths are looked for in every text, and a long run of tests has many temporary ones.
  if (derivedSpellings.size > 1000) derivedSpellings.clear()
  const spellings = derivedSpellings.get(facts.value) ?? derivedSpellingsOf(facts.value)
  derivedSpellings.set(facts.value, spellings)
  return spellings.flatMap(([spelling, form]) => {
    const isName = form.startsWith('name')
    const isWhole = (at: number) =>
      !runsOn(text, at) &&
      (isName ? endsSegment(text, at + spelling.length) : !/[a-z\d]/i.test(text[at + spelling.length] ?? ''))
    // The project's name may as well be a word of the prompt, which only the model's quoting it should follow.
    const reach = isName && !facts.numbered ? 'quotes' : facts.reach
    const offsets = form === 'lower' ? offsetsOfFolder(spelling, text) : offsetsOf(spelling, text).filter(isWhole)
    return offsets.map((at) => occurrence(at, spelling, { ...facts, form, reach }))
  })
}

export function marksOfFolder({ spelling, form, value }: Occurrence): string[] {
  if (value === '') return []
  return [fingerprint(spelling, form), ...(form && spelling === spelling.toLowerCase() ? [WAS_LOWER] : [])]
}

/** A folder with no capitals is in lower case already, in the recording or in this run. */
export function standsForFolder(seen: Occurrence, found: Placeholder, marks: readonly string[]): boolean {
  const [live, recorded] = [derivationOf(seen.form), derivationOf(found.form)]
  const lowered = (form: string) => `${form} lower`.trim()
  const isAlike =
    (recorded === lowered(live) && seen.spelling === seen.spelling.toLowerCase()) ||
    (live === lowered(recorded) && marks.includes(WAS_LOWER))
  return agrees(isAlike ? { ...seen, form: found.form } : seen, found)
}
