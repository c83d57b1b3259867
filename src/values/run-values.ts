import { homedir, tmpdir } from 'node:os'
import type { Json } from '../core/json/values.ts'
import { type Finder, overlap, type Place } from './edit/edits.ts'
import { jsonRewriter } from './edit/rewrite.ts'
import { Dates } from './kinds/clock/dates.ts'
import { Expiries } from './kinds/clock/expiries.ts'
import { RunSpan } from './kinds/clock/run-span.ts'
import { Times } from './kinds/clock/times.ts'
import { DeclaredValues } from './kinds/declared.ts'
import { NamedFolders, type Surroundings } from './kinds/folders.ts'
import type { Kind, Occurrence } from './kinds/kind.ts'
import { Machine } from './kinds/machine.ts'
import { Masks } from './kinds/masks.ts'
import { MintedUuids } from './kinds/minted.ts'
import { Patterns } from './kinds/patterns.ts'
import { SecretValues } from './kinds/secrets.ts'
import { TemporaryFolders } from './kinds/temporary-folders.ts'
import { Ignored, type Rules } from './rules.ts'
import { Secrets } from './secrets/secrets.ts'

/** All the values of one run that may differ in another, by kind. */
export class RunValues {
  readonly secrets = new Secrets()
  readonly span = new RunSpan()
  readonly declared = new DeclaredValues()
  readonly folders: NamedFolders
  readonly temporary: TemporaryFolders
  readonly masks: Masks
  readonly patterns: Patterns
  readonly ignored: Ignored
  readonly sideTraffic: string[]
  /** In order of preference, where two find the same text or own the same name. */
  readonly #kinds: Kind[]

  /** Without `surroundings`, the traffic is from another machine and another day, and only its secrets are looked for. */
  constructor(surroundings?: () => Surroundings, rules: Rules = {}) {
    this.folders = new NamedFolders(surroundings ?? (() => ({})))
    this.temporary = new TemporaryFolders(this.folders, this.span)
    this.masks = new Masks(rules.masks)
    this.sideTraffic = [...new Set(rules.sideTraffic)]
    this.ignored = new Ignored(rules.ignore ?? [])
    this.patterns = new Patterns(rules)
    const clock = [new Dates(this.span), new Expiries(this.span, this.secrets), new Times(this.span)]
    const ofThisRun = surroundings ? [this.folders, this.temporary, ...clock, new MintedUuids(), new Machine()] : []
    this.#kinds = [new SecretValues(this.secrets), this.masks, this.declared, this.patterns, ...ofThisRun]
  }

  static here(root: string, rules?: Rules): RunValues {
    return new RunValues(() => ({ root, home: homedir(), tmp: tmpdir() }), rules)
  }

  /** What a cassette of this run keeps. */
  get rules(): Rules {
    const holdsSecret = (text: string) => this.secrets.scrub(text) !== text
    const all = {
      masks: this.masks.patterns.toStore(holdsSecret),
      variables: this.patterns.declared.toStore(holdsSecret),
      learnt: this.patterns.learnt,
      ignore: this.ignored.paths,
      sideTraffic: this.sideTraffic.filter((pattern) => !holdsSecret(pattern)),
    }
    return Object.fromEntries(Object.entries(all).filter(([, rules]) => Object.keys(rules).length > 0))
  }

  /** `undefined` for a name that nothing in this run has declared. */
  kindOf(name: string): Kind | undefined {
    return this.#kinds.find((kind) => kind.owns(name))
  }

  /** Every value of this run in a text, overlaps included: the project may be a temporary folder under the home. */
  readonly find: Finder<Occurrence> = (text, place, key) => {
    const found = this.#kinds.flatMap((kind) => this.findKind(kind, text, place, key))
    if (this.masks.isEmpty) return found
    // A mask may cover only a part of a time. It says more than the clock does.
    const masked = found.filter(({ kind }) => kind === this.masks)
    return found.filter((seen) => !seen.loose || !masked.some((it) => overlap(it, seen)))
  }

  findKind(kind: Kind, text: string, place: Place, key?: string): Occurrence[] {
    const found = kind.find(text, place, key)
    if (found.length === 0) return found
    // Declaring `root` or `today` replaces the built-in one.
    const isInForce = ({ name, numbered }: Occurrence) =>
      numbered || this.kindOf(kind instanceof Dates ? 'today' : name) === kind
    return found.filter(isInForce)
  }

  /** The declared variables and named folders that have this value. */
  namesOf(value: string): string[] {
    const equal = [this.declared, this.folders].flatMap((kind) => this.findKind(kind, value, 'text'))
    return equal.filter(({ spelling }) => spelling === value).map(({ name }) => name)
  }

  /**
   * Registers the temporary folders that a request names, which may be gone by the time it is redacted, and the ids that
   * patterns find in it, which may stand bare before that place.
   */
  note(value: Json): void {
    jsonRewriter((text, place, key) => {
      this.temporary.find(text, place)
      this.secrets.sent.note(text)
      return this.patterns.find(text, place, key)
    })(value)
  }
}
