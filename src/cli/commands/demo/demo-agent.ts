// The coding agent that the demo records, and the script that stands in for its model.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Tool } from '../../../agent/loop/tool.ts'
import { httpProvider } from '../../../agent/providers/http-provider.ts'
import { runAgent } from '../../../agent/run-agent.ts'
import type { ScriptedReply } from '../../../wire/scripted/replies.ts'
import type { ScriptedRequest } from '../../../wire/scripted/script.ts'

export const CAREFUL = 'Always run the tests before you approve.'
export const HASTY = 'Never run the tests before you approve.'

const BUGGY = `export function sum(numbers) {
  let total = 0
  for (let i = 1; i < numbers.length; i++) total += numbers[i]
  return total
}
`

/**
 * A coder fixes a bug in a new temporary project, with real tools, and then a reviewer checks the fix.
 * `rule` is in the reviewer's system prompt only, so an update after editing it replays all the coder's calls.
 */
export async function runDemoAgent(baseUrl: string, rule: string): Promise<void> {
  const project = mkdtempSync(join(tmpdir(), 'respool-project-'))
  const provider = httpProvider({ wire: 'openai-chat', baseUrl, model: 'scripted' })
  const { readFile, editFile, runTests } = toolsFor(project)
  try {
    writeFileSync(join(project, 'sum.js'), BUGGY)
    await runAgent({
      provider,
      system: `You fix bugs.\nThe project is in ${project}`,
      prompt: 'sum([1, 2, 3]) gives 5. Please fix it.',
      tools: [readFile, editFile],
    })
    await runAgent({ provider, system: `You review code.\n${rule}`, prompt: 'Review the fix', tools: [runTests] })
  } finally {
    rmSync(project, { recursive: true })
  }
}

const strings = (...names: string[]) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
})

function toolsFor(project: string): Record<'readFile' | 'editFile' | 'runTests', Tool> {
  const read = (path: string) => readFileSync(path, 'utf8')
  return {
    readFile: {
      name: 'read_file',
      description: 'Read a file.',
      parameters: strings('path'),
      execute: ({ path }: { path: string }) => read(path),
    },
    editFile: {
      name: 'edit_file',
      description: 'Replace text in a file.',
      parameters: strings('path', 'old', 'new'),
      execute(edit: { path: string; old: string; new: string }) {
        writeFileSync(edit.path, read(edit.path).replace(edit.old, edit.new))
        return 'Edited.'
      },
    },
    runTests: {
      name: 'run_tests',
      description: 'Run the tests.',
      parameters: strings(),
      async execute() {
        const { sum } = await import(`data:text/javascript,${encodeURIComponent(read(join(project, 'sum.js')))}`)
        return sum([1, 2, 3]) === 6 ? '1 passed' : '1 failed'
      },
    },
  }
}

const calling = (text: string, name: string, args = {}) => ({ text, toolCalls: [{ name, arguments: args }] })

/** Like a model, it takes the project's path from the prompt, and does as the prompt says. */
function repliesTo(system: string): Exclude<ScriptedReply, string>[] {
  if (system.includes(CAREFUL)) return [calling('I will test it.', 'run_tests'), { text: 'Approved: the tests pass.' }]
  if (system.includes(HASTY)) return [{ text: 'Approved: it looks right.' }]
  const path = join(/^The project is in (.*)$/m.exec(system)?.[1] ?? '', 'sum.js')
  return [
    calling('I will read the code first.', 'read_file', { path }),
    calling('The loop skips the first number.', 'edit_file', { path, old: 'let i = 1', new: 'let i = 0' }),
    { text: 'Fixed: the loop now starts at 0.' },
  ]
}

export function demoScript({ system, messages, body }: ScriptedRequest): ScriptedReply {
  const turn = messages.filter(({ role }) => role === 'assistant').length
  return { ...repliesTo(system ?? '')[turn], usage: { prompt_tokens: Math.round(JSON.stringify(body).length / 4) } }
}
