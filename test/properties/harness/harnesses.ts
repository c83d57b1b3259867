// What the tests of harness checks share: a script, a way to record it, and the bugs to find.
import { join } from 'node:path'
import { withCassette } from '../../../src/api/open-cassette.ts'
import { httpProvider, runAgent } from '../../../src/index.ts'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { tempDir } from '../../support/temp-dir.ts'

export const SCRIPT = [
  {
    reasoning: 'Two files are needed.',
    text: 'Écrivons-les.',
    toolCalls: [
      { name: 'write_file', arguments: { path: 'menu.txt', content: 'Crème brûlée, 8 € 🍮' } },
      { name: 'write_file', arguments: { path: 'hours.txt', content: 'Open from nine' } },
    ],
  },
  'Voilà: the menu and the hours are written ☃.',
]

export const tools = [{ name: 'write_file', execute: ({ path }) => `Wrote ${path}` }]

/** respool's own run loop, as a harness. */
export const reference = (wire, options) => (baseUrl) =>
  runAgent({ provider: httpProvider({ wire, baseUrl, model: 'scripted', ...options }), prompt: 'Go.', tools })

/** Records `run(baseUrl, cassette)` from a scripted server, which then stops. `agent` is the same run for a replay. */
export async function record(wire, run, script = SCRIPT, serverOptions = {}) {
  const server = await startScriptedServer(script, serverOptions)
  const baseUrl = server.baseUrl(wire)
  const path = join(tempDir(), 'agent.yaml')
  const agent = (cassette) => run(baseUrl, cassette)
  const result = await withCassette(path, { mode: 'record' }, agent).finally(server.close)
  return { path, baseUrl, agent, result }
}

/** Each bug, the kind of problem that it is found as, and the variation that finds it. */
export const BUGS = [
  ['decodesEachChunk', /request|result/, /a chunk ends in event \d+, inside the character "."/u],
  ['oneEventPerChunk', /threw/, /a chunk ends in event|events \d+ and \d+ arrive in one chunk/],
  ['chokesOnComments', /threw/, /": keep-alive" comes before event \d+$/],
  ['firstCallOnly', /rule/, /call 1: neighbouring deltas are merged/],
  ['runsCutCalls', /partial-call/, /call 1: the stream ends after event \d+, inside the arguments of write_file/],
  ['takesCutForSuccess', /result/, /the stream ends/],
  ['ignoresErrors', /partial-call|result/, /an overload error comes inside the 200/],
  ['hangsOnReset', /hang/, /the connection is reset after event/],
  ['readsPastTheEnd', /hang/, /the stream ends/],
  ['splitsOnBlankLf', /threw/, /lines end in CRLF/],
  ['ignoresStatus', /result/, /HTTP 429/],
]

/** What a promise rejects with. It fails the test if it resolves. */
export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, and got ${JSON.stringify(value)}`)),
    (error) => error,
  )
