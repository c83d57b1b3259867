// Secrets in a cassette that is stored already: edited in, or become known since it was recorded.

import { lineAt } from '../core/files.ts'
import { winners } from '../values/edit/edits.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { isLineOfStream } from './format/streams/shape-text.ts'
import type { Entry, Recording } from './log.ts'
import { entryRewriter } from './rewrite.ts'

/** For an entry that is stored already: hides a secret that was edited in, or has become known since. */
export function secretHider(secrets: Secrets): (entry: Entry) => Entry {
  const { find } = secrets
  return entryRewriter({ request: find, reply: find, result: find })
}

/** The first entry that holds a value now known to be secret, or one that looks like a key, even across fragments. */
export function firstWithSecret({ entries }: Recording, secrets: Secrets): Entry | undefined {
  const hide = secretHider(secrets)
  return entries.find((entry) => hide(entry) !== entry)
}

/** Lines that may hold a signed blob, in which a key's prefix can stand by chance. `firstWithSecret` reads those. */
const MAY_BE_OPAQUE = /^\s*[\w+/=-]{72,}\s*$|signature|encrypted|redacted|\bdata\b/i
const mayBeOpaque = (line: string) => isLineOfStream(line) || MAY_BE_OPAQUE.test(line)

/** The first line of a cassette's text with a secret on it. This sees what reading skips: comments, and unknown keys. */
export function lineWithSecret(text: string, secrets: Secrets): number | undefined {
  const lineAround = (at: number) => /.*/.exec(text.slice(text.lastIndexOf('\n', at) + 1))?.[0] ?? ''
  const found = winners(secrets.find(text, 'text')).find(({ start }) => !mayBeOpaque(lineAround(start)))
  return found && lineAt(text, found.start)
}
