import { runAgent } from '../../agent/run-agent.ts'
import type { Report } from '../../report/schema/report.ts'
import type { ScriptedTurn } from '../../wire/scripted/replies.ts'
import { TOOL_NAMES } from './arbitraries.ts'

/** The Report that the run loop gives for a script, with tools that echo their arguments. */
export function reportOfScript(
  replies: ScriptedTurn[],
  run = runAgent,
  onCall?: (name: string, args: unknown) => void,
): Promise<Report> {
  let turn = 0
  const complete = async () => {
    const { text = null, toolCalls = [], usage } = replies[turn++] ?? {}
    return { text, tool_calls: toolCalls, usage, model: 'scripted', finish_reason: 'stop' }
  }
  return run({ provider: { complete }, prompt: 'Go.', tools: echoTools(onCall), maxTurns: replies.length })
}

export function echoTools(onCall?: (name: string, args: unknown) => void) {
  return TOOL_NAMES.map((name) => ({
    name,
    description: `The ${name} tool.`,
    parameters: { type: 'object' },
    execute(args: unknown) {
      onCall?.(name, args)
      return `${name} got ${JSON.stringify(args)}`
    },
  }))
}
