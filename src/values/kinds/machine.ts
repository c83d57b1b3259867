// What an agent tells its model about the machine: {{hostname}}, {{os}} for the release, and {{timezone}}. The evidence is
// that the text is this machine's own, and too distinctive to be an ordinary word.
import { realpathSync } from 'node:fs'
import { hostname, release } from 'node:os'
import { offsetsOf, type Place, runsOn } from '../edit/edits.ts'
import type { Placeholder } from '../placeholders.ts'
import { type Binding, type Facts, type Guess, type Kind, type Occurrence, occurrence } from './kind.ts'

/** `ubuntu` and `24.1.0` could be anything, unlike `ci-runner-7` and `6.8.0-45-generic`. */
const isDistinctive = (text: string) =>
  text.length >= 7 && /[a-z]/i.test(text) && /[\d./-]/.test(text) && !text.startsWith('localhost')

/** A zone's name is also the name of a place, so the text must say that it is a zone. */
const SAYS_ZONE = /(?:time[ _]?zone|\btz)(?: is)?\W{1,5}$/i

const VALUES: Record<string, () => string[]> = {
  hostname: () => [hostname()],
  os: () => [release()],
  timezone: () =>
    [process.env.TZ ?? '', Intl.DateTimeFormat().resolvedOptions().timeZone, systemZone()].filter(Boolean),
}

/** Some programs read this link, and pay `TZ` no heed. */
function systemZone(): string {
  try {
    return /zoneinfo\/(.+)/.exec(realpathSync('/etc/localtime'))?.[1] ?? ''
  } catch {
    return ''
  }
}

export class Machine implements Kind {
  readonly #values = new Map<string, string[]>()

  owns(name: string): boolean {
    return Object.hasOwn(VALUES, name)
  }

  find(text: string, place: Place): Occurrence[] {
    if (place !== 'text' || text.length < 7) return []
    const names = /zone|tz/i.test(text) ? ['hostname', 'os', 'timezone'] : ['hostname', 'os']
    return names.flatMap((name) =>
      this.#valuesOf(name).flatMap((value) => {
        const isZone = name === 'timezone'
        if (!isZone && !isDistinctive(value)) return []
        const facts: Facts = { kind: this, name, identity: name, value, reach: isZone ? 'echoes' : 'results' }
        const isWhole = (at: number) =>
          !runsOn(text, at) && !/^[\w-]/.test(text.slice(at + value.length, at + value.length + 1))
        const counts = (at: number) => isWhole(at) && (!isZone || SAYS_ZONE.test(text.slice(Math.max(0, at - 20), at)))
        return offsetsOf(value, text)
          .filter(counts)
          .map((at) => occurrence(at, value, facts))
      }),
    )
  }

  /** Where the recording has a placeholder, this machine's value will do however ordinary it looks. */
  *guesses({ name }: Placeholder, text: string, at: number): Iterable<Guess> {
    for (const value of this.#valuesOf(name)) {
      if (text.startsWith(value, at)) yield { length: value.length, binding: { identity: name, value } }
    }
  }

  ownValue(name: string): Binding | undefined {
    const [value] = this.#valuesOf(name)
    return value === undefined ? undefined : { identity: name, value }
  }

  #valuesOf(name: string): string[] {
    const values = this.#values.get(name) ?? [...new Set(VALUES[name]?.())]
    this.#values.set(name, values)
    return values
  }
}
