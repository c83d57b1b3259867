import { homedir, tmpdir } from 'node:os'
import type { Json } from '../core/json/values.ts'
import type { Finder, Place } from './edit/edits.ts'
import { jsonRewriter } from './edit/rewrite.ts'
import { Dates } from './kinds/dates.ts'
import { DeclaredValues } from './kinds/declared.ts'
import { NamedFolders, type Surroundings } from './kinds/folders.ts'
import type { Kind, Occurrence } from './kinds/kind.ts'
import { Masks } from './kinds/masks.ts'
import { RunSpan } from './kinds/run-span.ts'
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
  readonly ignored: Ignored
  readonly sideTraffic: string[]
  /** In order of preference, where two find the same text or own the same name. */
  readonly #kinds: Kind[]

  /** Without `surroundings`, the traffic is from another machine and another day, and only its secrets are looked for. */
  constructor(surroundings?: () => Surroundings, rules: Rules = {}) {
    this.folders = new NamedFolders(surroundings ?? (() => ({})))
    this.temporary = new TemporaryFolders(this.folders)
    this.masks = new Masks(rules.masks)
    this.sideTraffic = [...new Set(rules.sideTraffic)]
    this.ignored = new Ignored(rules.ignore ?? [])
    const ofThisRun = surroundings ? [this.folders, this.temporary, new Dates(this.span)] : []
    this.#kinds = [new SecretValues(this.secrets), this.masks, this.declared, ...ofThisRun]
  }

  static here(root: string, rules?: Rules): RunValues {
    return new RunValues(() => ({ root, home: homedir(), tmp: tmpdir() }), rules)
  }

  /** What a cassette of this run keeps. */
  get rules(): Rules {
    const masks = this.masks.toStore((text) => this.secrets.scrub(text) !== text)
    const { paths } = this.ignored
    const sideTraffic = this.sideTraffic.filter((pattern) => this.secrets.scrub(pattern) === pattern)
    return {
      ...(Object.keys(masks).length > 0 && { masks }),
      ...(paths.length > 0 && { ignore: paths }),
      ...(sideTraffic.length > 0 && { sideTraffic }),
    }
  }

  /** `undefined` for a name that nothing in this run has declared. */
  kindOf(name: string): Kind | undefined {
    return this.#kinds.find((kind) => kind.owns(name))
  }

  /** Every value of this run in a text, overlaps included: the project may be a temporary folder under the home. */
  readonly find: Finder<Occurrence> = (text, place) => this.#kinds.flatMap((kind) => this.findKind(kind, text, place))

  findKind(kind: Kind, text: string, place: Place): Occurrence[] {
    const found = kind.find(text, place)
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

  /** Registers the temporary folders that a request names, which may be gone by the time it is redacted. */
  note(value: Json): void {
    jsonRewriter((text, place) => {
      this.temporary.find(text, place)
      this.secrets.noteSent(text)
      return []
    })(value)
  }
}
