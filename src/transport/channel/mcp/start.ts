// The exchange with which a connection opens. It compares the command line, and gives the server's URL.
import { exchangesOf } from '../../../cassette/log.ts'
import { asObject, asString } from '../../../core/json/values.ts'
import type { Call } from '../../../engine/call.ts'
import type { Session } from '../../../engine/session.ts'
import {
  commandLineOf,
  SERVER_HEADER,
  START_URL,
  serverNameOf,
  serverUrlOf,
  stdioUrl,
} from '../../../wire/mcp/stdio.ts'
import type { Launch } from './link.ts'

/** Rejects on a miss. Nothing is started yet. */
export async function startServer(session: Session, launch: Launch): Promise<string> {
  const { command, args, env } = launch
  session.secrets.learnEnvironment(env)
  // `--api-key` and its value are two arguments.
  session.secrets.learnBody(args.join(' '), 'field')
  const body = JSON.stringify(commandLineOf(command, args))
  const call: Call = { method: 'POST', url: new URL(START_URL), headers: () => new Headers(), body, signal: null }
  const response = await session.handle(call, async () => {
    return new Response(null, { status: 204, headers: { [SERVER_HEADER]: nameFor(session, launch, body) } })
  })
  if (!response.ok) throw await refusalIn(response)
  return stdioUrl(response.headers.get(SERVER_HEADER) ?? '')
}

/** The error in the HTTP 400 with which a session answers a miss. */
export async function refusalIn(response: Response): Promise<Error> {
  const { error } = asObject(await response.json().catch(() => {}))
  return new Error(asString(asObject(error).message) || `HTTP ${response.status}`)
}

/** For each session, the names that it has given, by command line. */
const given = new WeakMap<Session, Map<string, string>>()

/** Another command line gets another name, such as `files/2`, so that no recorded call of the old one answers for it. */
function nameFor(session: Session, { command, args }: Launch, commandLine: string): string {
  const names = given.get(session) ?? new Map<string, string>()
  given.set(session, names)
  const taken = new Set([...exchangesOf(session.recording).map(serverUrlOf), ...names.values().map(stdioUrl)])
  const base = serverNameOf(
    command,
    args.map((arg) => session.scrub(arg)),
  )
  let name = base
  for (let number = 2; taken.has(stdioUrl(name)); number++) name = `${base}/${number}`
  if (!names.has(commandLine)) names.set(commandLine, name)
  return names.get(commandLine) as string
}
