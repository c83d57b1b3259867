// The model that the cassettes here were recorded from: a script, so that recording needs no key.
import type { ScriptedReply } from 'respool'

interface Request {
  system: string | null
  messages: { role: string; content?: string | null }[]
}

export function scriptedModel({ system, messages }: Request): ScriptedReply {
  const cwd = / in (\S+)\.\s/.exec(system ?? '')?.[1]
  const today = /Today is (\S+)\./.exec(system ?? '')?.[1]
  const prompt = messages.find(({ role }) => role === 'user')?.content ?? ''
  const turn = messages.filter(({ role }) => role === 'assistant').length
  const call = (name: string, args: Record<string, string> = {}) => ({ name, arguments: args })
  const read = (file: string) => ({ toolCalls: [call('read_file', { path: `${cwd}/${file}` })] })

  const script = prompt.startsWith('What does check.js')
    ? [read('check.js'), 'It expects sum(2, 3) to be 5.']
    : prompt.startsWith('What does sum.js')
      ? [read('sum.js'), 'It subtracts b from a.']
      : [
          { text: 'I will look around first.', toolCalls: [call('list_files')] },
          {
            toolCalls: [
              call('delegate', { question: 'What does check.js expect?' }),
              call('delegate', { question: 'What does sum.js compute?' }),
            ],
          },
          {
            toolCalls: [
              call('write_file', { path: `${cwd}/sum.js`, content: 'export const sum = (a, b) => a + b\n' }),
              call('write_file', { path: `${cwd}/CHANGES.md`, content: `${today}: sum adds.\n` }),
            ],
          },
          `Fixed ${cwd}/sum.js, which subtracted instead of adding.`,
        ]
  return script[turn] ?? 'There is nothing more to do.'
}
