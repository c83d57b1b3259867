import { jsonEqual } from '../../../core/json/values.ts'
import type { ToolSpec } from '../../../wire/model/request.ts'
import { indent } from '../format.ts'

/** One thing that was sent, said or done. */
export interface Passage {
  role: 'setup' | 'history' | 'user' | 'reasoning' | 'assistant' | 'call' | 'result' | 'failure' | 'note'
  label: string
  text: string
  /** For a tool call and its result: the tool, and the call's number in its conversation, from 1. A provider's has none. */
  toolCall?: { name: string; number: number | null }
}

export const passage = (role: Passage['role'], label: string, text = ''): Passage => ({ role, label, text })

/** The tools that are new or changed, each with its definition, and then the names of those that are gone. */
export function toolChanges(tools: ToolSpec[], old: ToolSpec[]): string {
  const same = (a: ToolSpec) => (b: ToolSpec) =>
    a.name === b.name && a.description === b.description && jsonEqual(a.parameters, b.parameters)
  const described = tools
    .filter((tool) => !old.some(same(tool)))
    .map(({ name, description, parameters }) =>
      [name, ...[description, JSON.stringify(parameters)].filter(Boolean).map((text) => indent(text))].join('\n'),
    )
  const gone = old.filter(({ name }) => !tools.some((tool) => tool.name === name))
  return [...described, ...gone.map(({ name }) => `${name} (removed)`)].join('\n')
}
