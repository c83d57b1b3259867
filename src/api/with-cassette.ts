import { RespoolError } from '../core/errors.ts'
import { intercept } from '../transport/intercept.ts'
import type { Cassette } from './cassette.ts'
import { openCassette } from './open-cassette.ts'
import type { CassetteOptions } from './options.ts'

/** Runs `fn` with all the HTTP of its async context recorded or replayed, closes the cassette, and gives `fn`'s result. */
export async function withCassette<T>(
  path: string | URL,
  options: CassetteOptions,
  fn: (cassette: Cassette) => T | Promise<T>,
): Promise<T> {
  if (typeof fn !== 'function')
    throw new RespoolError('usage', 'Call withCassette(path, options, fn). The options may be {}.')
  const cassette = await openCassette(path, options)
  let result: T
  try {
    result = await intercept(cassette.scope, () => fn(cassette))
  } catch (error) {
    await cassette.discard()
    // Whatever the app made of a miss, the miss is the cause. Its own error could quote a secret, so it is left out.
    throw cassette.fault ?? error
  }
  await cassette.close()
  return result
}
