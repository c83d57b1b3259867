import { AsyncLocalStorage } from 'node:async_hooks'
import { types } from 'node:util'
import { type Entry, isExchange, type Recording } from '../cassette/log.ts'
import { entriesAsWritten } from '../cassette/rewrite.ts'
import { checkValue, is, rule } from '../core/validate.ts'
import type { Session } from '../engine/session.ts'
import { attachSession } from '../engine/session-of.ts'
import { storedArguments } from '../engine/tool-values.ts'
import type { Report } from '../report/schema/report.ts'
import { fetchThrough } from '../transport/fetch/fetch.ts'
import { observingRequests } from '../transport/observe.ts'
import { isUpstream, runAsUpstream } from '../transport/scope.ts'
import { credentialsInHeaders, credentialsInUrl } from '../values/secrets/credentials.ts'
import type { ModelCall } from './calls.ts'

/** How an MCP client starts a server on stdio. */
export interface McpCommand {
  /** The program. No shell reads it. */
  command: string
  args?: readonly string[] | undefined
  /** It is never stored or compared, and the credentials in it count as secrets. */
  env?: Record<string, string | undefined> | undefined
}

/** One open cassette, recording or replaying. Get one from `withCassette`, `openCassette` or a test runner's fixture. */
export interface Cassette {
  /** The file's absolute path. */
  readonly path: string
  /** What this run does. `missing` has become one of these, and `update` with no cassette yet is `record`. */
  readonly mode: 'record' | 'replay' | 'update' | 'live'
  /** A `fetch` to give to a client. Everything sent to it is recorded or replayed. */
  readonly fetch: typeof fetch
  /**
   * Lets this run's `value` stand for the recorded one, in requests and in replies. Returns `value`.
   *
   * @example
   * const order = cassette.variable('order', await createOrder())
   */
  variable<T extends string | number>(name: string, value: T): T
  /**
   * Makes each distinct match of `pattern` a variable, for values that the test does not know beforehand.
   *
   * @example
   * cassette.variable('commit', /(?<=\[main )[0-9a-f]{7}/)
   */
  variable(name: string, pattern: RegExp): RegExp
  /**
   * Leaves text that matches `pattern` out when requests are compared. A string is taken literally.
   *
   * @example
   * cassette.mask('duration', /\d+ms/)
   */
  mask(name: string, pattern: RegExp | string): void
  /** Keeps `value` out of files, messages and Reports. An unset value, as a key is in CI, is fine. Returns `value`. */
  secret<T extends string | number | null | undefined>(value: T): T
  /**
   * Wraps a tool, so that its results and errors are recorded, and replayed without running it.
   *
   * @example
   * const deploy = cassette.tool('deploy', ({ target }) => deployTo(target))
   */
  tool<Args extends unknown[], Result>(
    name: string,
    fn: (...args: Args) => Result,
  ): (...args: Args) => Promise<Awaited<Result>>
  /**
   * The environment variables that send a program's model calls to this cassette. A child that starts inside
   * `withCassette` or a test needs none of this. It is for other launchers, such as a pseudo-terminal, and for `openCassette`.
   *
   * @example
   * pty.spawn('my-agent', [], { env: { ...process.env, ...(await cassette.env()) } })
   */
  env(): Promise<Record<string, string>>
  /**
   * Gives what to hand to an MCP client in place of a server on stdio. The server's messages are then recorded, and
   * replayed without starting it. Other members, such as `cwd`, are passed on as they are.
   *
   * @example
   * await client.connect(new StdioClientTransport(await cassette.mcp({ command: 'npx', args: ['my-server'] })))
   */
  mcp<Server extends McpCommand>(
    server: Server,
  ): Promise<Omit<Server, 'command' | 'args'> & { command: string; args: string[] }>
  /** The Report of the traffic so far. It rejects after a miss or a dropped reply, since the run was not the recorded one. */
  report(): Promise<Report>
  /**
   * The model calls so far, in the order in which they began, with this run's own values. It rejects after a miss.
   *
   * @example
   * const [first] = await cassette.calls()
   * expect(first.system).toContain('Never refund more than $100.')
   */
  calls(): Promise<ModelCall[]>
  /** Saves a recording. Rejects on any miss, unused exchange or dropped reply. */
  close(): Promise<void>
  /** Closes without saving or checking. A recording is kept in a temporary folder, whose path is printed. */
  discard(): Promise<void>
}

const TEXT_OR_NUMBER = rule('a string or a number', (value) => typeof value === 'string' || typeof value === 'number')

const VALUE_OR_PATTERN = rule(
  'a string, a number or a regular expression',
  (value) => TEXT_OR_NUMBER.fits(value) || types.isRegExp(value),
)

const trafficReports = new WeakSet<Report>()

/** Whether `cassette.report()` made a Report, which then holds placeholders. A harness's own holds this run's values. */
export const isTrafficReport = (report: Report): boolean => trafficReports.has(report)

/** The Report that a replay of this recording gives. */
export async function reportOfTraffic(recording: Recording): Promise<Report> {
  const { reportOf } = await import('../agent/report-of.ts')
  const isWaiting = (entry: Entry) => isExchange(entry) && entry.response.status === 0 && entry.response.end === 'open'
  return reportOf(
    entriesAsWritten(recording).filter((entry) => !isWaiting(entry)),
    recording.rules,
  )
}

/** Whose wrapped tool is running. Node announces every request of the process to all that are. */
const toolOwner = new AsyncLocalStorage<Session>()

/** The user's side of a session. */
export function cassetteOf(session: Session): Cassette {
  // Nothing that a wrapped tool does will happen on replay, so its own HTTP and the tools that it calls are not recorded.
  const isInsideTool = () => session.goesLive && isUpstream()
  const captured = fetchThrough((call, upstream) => session.handle(call, upstream))
  const checkToolRequest = (target: string, headers: Iterable<[string, string]>) => {
    const url = URL.parse(target, 'http://localhost')
    // A server may echo the credentials of such a request into the tool's result.
    session.secrets.learn([...credentialsInHeaders(headers), ...(url ? credentialsInUrl(url) : [])])
    return toolOwner.getStore() === session ? session.checkToolRequest(target, headers) : undefined
  }
  const passed = fetchThrough((call, upstream) => {
    const error = checkToolRequest(call.url.href, call.headers())
    return error ? Promise.reject(error) : upstream(call.signal ?? new AbortController().signal)
  })

  const cassette: Cassette = {
    path: session.path,
    mode: session.policy.mode,
    fetch: (input, init) => (isInsideTool() ? passed : captured)(input, init),
    variable<T extends string | number | RegExp>(name: string, value: T): T {
      checkValue('cassette.variable', 'the value', value, VALUE_OR_PATTERN)
      if (types.isRegExp(value)) session.declarePattern(name, value)
      else session.values.declared.declare(name, String(value))
      return value
    },
    mask: (name, pattern) => session.values.masks.declare(name, pattern),
    secret(value) {
      checkValue('cassette.secret', 'the value', value ?? '', TEXT_OR_NUMBER)
      session.secrets.declare(String(value ?? '').trim())
      return value
    },
    tool<Args extends unknown[], Result>(name: string, fn: (...args: Args) => Result) {
      checkValue('cassette.tool', "the first argument, the tool's name,", name, is.string)
      checkValue('cassette.tool', 'the second argument', fn, is.function)
      return async (...args: Args): Promise<Awaited<Result>> => {
        const run = () =>
          observingRequests(checkToolRequest, () => runAsUpstream(() => toolOwner.run(session, fn, ...args)))
        return (await (isInsideTool()
          ? run()
          : session.tool(name, storedArguments(name, args), run))) as Awaited<Result>
      }
    },
    async env() {
      const { launcherVariables } = await import('../transport/child/children.ts')
      return launcherVariables(session)
    },
    async mcp(server) {
      checkValue('cassette.mcp', 'the argument', server, is.object)
      const { command, args = [], env = {} } = server
      checkValue('cassette.mcp', '"command"', command, is.name)
      checkValue('cassette.mcp', '"args"', args, is.listOf('strings', is.string))
      checkValue('cassette.mcp', '"env"', env, is.object)
      if (isInsideTool()) return { ...server, args: [...args] }
      const { bridgeFor } = await import('../transport/channel/mcp/launch.ts')
      return { ...server, ...bridgeFor(session, command, args) }
    },
    async report() {
      const failure = session.failure ?? (await session.unread())
      if (failure) throw failure
      const report = await reportOfTraffic(session.traffic())
      trafficReports.add(report)
      return report
    },
    calls: async () => (await import('./calls.ts')).callsOf(session),
    close: () => session.close(),
    discard: () => session.discard(),
  }
  return attachSession(cassette, session)
}
