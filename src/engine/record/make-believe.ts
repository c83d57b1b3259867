// A replay gives the app things that only look real: a dummy key, a stand-in for a secret that was not stored, and a
// placeholder for which this run has no value. None of them may go live. A client can keep a token from one test to the
// next, so this holds for a plain recording too.

import type { RecordedRequest } from '../../cassette/log.ts'
import type { Bindings } from '../../values/bindings.ts'
import { ConcealedSearch } from '../../values/edit/concealed.ts'
import { editAt, type Finder, offsetsOfValue } from '../../values/edit/edits.ts'
import { searchable } from '../../values/edit/rewrite.ts'
import { spellingsIn } from '../../values/forms.ts'
import { SECRET } from '../../values/placeholders.ts'
import { decoded } from '../../values/secrets/credentials.ts'
import { standInsGiven } from '../../values/secrets/stand-ins.ts'
import { DUMMY_KEY } from '../../wire/vendors.ts'
import type { Call } from '../call.ts'

/** A shorter stand-in could be in another test's request by chance. */
const DISTINCT_LENGTH = 12
const OPENING_BRACE = 0x7b

/** All that would be sent, as one text to search. */
export function textOfRequest(call: Call, { url, json, bytes }: RecordedRequest, headers: Headers): string {
  // JSON is written out again only if it was sent compressed.
  const sent =
    typeof call.body === 'string' ? call.body : call.body?.[0] === OPENING_BRACE && searchable(call.body).text
  const body = json === undefined ? bytes && searchable(bytes).text : sent || JSON.stringify(json)
  return [decoded(url), ...headers.values(), body ?? ''].join('\n')
}

/** The headers without those that hold a dummy key. `undefined` if none does. */
export function withoutDummyKey(headers: Headers): Headers | undefined {
  const real = [...headers].filter(([, value]) => !value.includes(DUMMY_KEY))
  return real.length < [...headers].length ? new Headers(real) : undefined
}

/** The placeholder's name for the first stand-in in a text, or the first placeholder that was served for want of a value. */
export function makeBelieveIn(text: string, bindings: Bindings): { name: string; isSecret: boolean } | undefined {
  const unfilled = bindings.placeholdersIn(text).find((found) => !found.escaped && bindings.wasServedUnfilled(found))
  if (unfilled) return { name: unfilled.name, isSecret: unfilled.name.startsWith(SECRET) }

  const standIns = [...standInsGiven].filter(
    ([value, name]) => value.length >= DISTINCT_LENGTH || bindings.boundTo(name)?.value === value,
  )
  if (standIns.length === 0) return undefined
  const spellings = standIns.flatMap(([value, name]) =>
    [...spellingsIn(value, ['url', 'plus', 'escaped', 'slashes', 'escaped escaped']).keys()].map(
      (it) => [it, name] as const,
    ),
  )
  let name: string | undefined
  const find: Finder = (part) =>
    spellings.flatMap(([spelling, ofSecret]) =>
      offsetsOfValue(spelling, part).map((at) => {
        name ??= ofSecret
        return editAt(at, spelling.length, () => '')
      }),
    )
  if (find(text, 'text').length === 0) new ConcealedSearch(find).inText(text)
  return name === undefined ? undefined : { name, isSecret: true }
}
