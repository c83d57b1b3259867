// This folder holds every use of a part of Node, undici, MSW or a test runner that is not public. Each file says what it
// relies on, why no public way will do, and what happens when that changes. Tests are in test/transport/private-api/,
// and for Jest and node:test in test/runners/.
import { RespoolError } from '../../core/errors.ts'

/** The error for an internal that is gone, where going on without it could let a captured request out. */
export function changedInternal(what: string): RespoolError {
  return new RespoolError(
    'unsupported',
    `respool relies on ${what}, and that does not work here (Node ${process.versions.node}). Nothing was sent. ` +
      'Upgrade respool, and remove any override of its dependencies. Until then, pass `cassette.fetch` to the client.',
  )
}
