// The coding agent that the demo records, and the script that stands in for its model.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Tool } from '../../../agent/loop/tool.ts'
import { httpProvider } from '../../../agent/providers/http-provider.ts'
import { runAgent } from '../../../agent/run-agent.ts'
import type { ScriptedReply } from '../../../wire/scripted/replies.ts'
import type { ScriptedRequest } from '../../../wire/scripted/script.ts'

export const CAREFUL = 'Always run the tests after an edit.'
export const HASTY = 'Never run the tests after an edit.'

const BUGGY = `export function sum(numbers) {
  let total = 0
  for (let i = 1; i < numbers.length; i++) total += numbers[i]
  return total
}
`

/** Fixes a bug in a new temporary project, with real tools. `rule` is the last line of its system prompt. */
export async function runDemoAgent(baseUrl: string, rule: string): Promise<void> {
  const project = mkdtempSync(join(tmpdir(), 'respool-project-'))
  try {
    writeFileSync(join(project, 'sum.js'), BUGGY)
    await runAgent({
      provider: httpProvider({ wire: 'openai-chat', baseUrl, model: 'scripted-coder' }),
      system: `You are a coding agent.\nThe project is in ${project}\n${rule}`,
      prompt: 'sum([1, 2, 3]) gives 5. Please fix it.',
      tools: toolsFor(project),
    })
  } finally {
    rmSync(project, { recursive: true })
  }
}

const strings = (...names: string[]) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
})

function toolsFor(project: string): Tool[] {
  const read = (path: string) => readFileSync(path, 'utf8')
  return [
    {
      name: 'read_file',
      description: 'Read a file.',
      parameters: strings('path'),
      execute: ({ path }: { path: string }) => read(path),
    },
    {
      name: 'edit_file',
      description: 'Replace text in a file.',
      parameters: strings('path', 'old', 'new'),
      execute(edit: { path: string; old: string; new: string }) {
        writeFileSync(edit.path, read(edit.path).replace(edit.old, edit.new))
        return 'Edited.'
      },
    },
    {
      name: 'run_tests',
      description: 'Run the tests.',
      parameters: strings(),
      async execute() {
        const { sum } = await import(`data:text/javascript,${encodeURIComponent(read(join(project, 'sum.js')))}`)
        return sum([1, 2, 3]) === 6 ? '1 passed' : '1 failed'
      },
    },
  ]
}

/** Like a model, it takes the project's path from the prompt, and does as the prompt says. */
export function demoScript({ system, messages, body }: ScriptedRequest): ScriptedReply {
  const path = join(/^The project is in (.*)$/m.exec(system ?? '')?.[1] ?? '', 'sum.js')
  const call = (text: string, name: string, args = {}) => ({ text, toolCalls: [{ name, arguments: args }] })
  const edit = (fix: string) =>
    call('The loop skips the first number.', 'edit_file', { path, old: 'let i = 1', new: fix })
  const rest = system?.includes(CAREFUL)
    ? [
        edit('let i = 0'),
        call('Now the tests.', 'run_tests'),
        { text: 'Fixed: the loop now starts at 0, and the tests pass.' },
      ]
    : [edit('let i = -1'), { text: 'Fixed: the loop now starts earlier, so the tests should pass.' }]
  const turn = messages.filter(({ role }) => role === 'assistant').length
  const reply = [call('I will read the code first.', 'read_file', { path }), ...rest][turn]
  return { ...reply, usage: { prompt_tokens: Math.round(JSON.stringify(body).length / 4) } }
}
