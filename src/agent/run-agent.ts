import { RespoolError } from '../core/errors.ts'
import { type Report, TOOL_KINDS } from '../report/schema/report.ts'
import { buildReport } from './loop/build-report.ts'
import { type AgentOptions, liveDriver } from './loop/live-driver.ts'
import { runLoop } from './loop/run-loop.ts'

/** Runs an agent to its end. Whatever goes wrong on the way is in the Report: this rejects only for bad options. */
export async function runAgent(options: AgentOptions): Promise<Report> {
  const problem = problemWith(options)
  if (problem) throw new RespoolError('usage', `runAgent: ${problem}.`)
  return buildReport(await runLoop(liveDriver(options)), [], options.harness)
}

function problemWith({ provider, prompt, maxTurns = Infinity, tools = [] }: Partial<AgentOptions> = {}) {
  if (typeof provider?.complete !== 'function') return '`provider` needs a `complete` method, as from httpProvider()'
  if (typeof prompt !== 'string') return '`prompt` must be a string'
  if (maxTurns !== Infinity && !(Number.isInteger(maxTurns) && maxTurns >= 1)) {
    return `\`maxTurns\` must be a whole number from 1, not ${maxTurns}. Leave it out for no cap`
  }
  if (!Array.isArray(tools)) return '`tools` must be a list'
  const names = new Set<string>()
  for (const tool of tools) {
    if (!tool?.name || typeof tool.execute !== 'function') return 'each tool needs a `name` and an `execute` function'
    if (names.has(tool.name)) return `two tools are named "${tool.name}". Rename one`
    if (tool.kind && !TOOL_KINDS.includes(tool.kind)) {
      return `the kind of "${tool.name}" must be one of ${TOOL_KINDS.join(', ')}`
    }
    names.add(tool.name)
  }
  return undefined
}
