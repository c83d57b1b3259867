// The kinds of difference that a user can choose to fail on, with `respool diff --fail-on` and the option `failOn`.
import type { Change } from './change.ts'
import type { PromptEdit } from './diff-prompts.ts'

export const FAIL_KINDS = ['prompt', 'status', 'tools', 'output', 'text', 'model', 'usage'] as const

/** A kind of difference between two runs. docs/reviewing.md says what each covers. */
export type FailKind = (typeof FAIL_KINDS)[number]

const KINDS_BY_RANK: FailKind[] = ['prompt', 'status', 'tools', 'output', 'text', 'text', 'model', 'usage']

export const kindOfChange = ({ rank }: Change): FailKind => KINDS_BY_RANK[rank] as FailKind

export const kindsOfEdit = ({ kind }: PromptEdit): FailKind[] => (kind === 'model' ? ['prompt', 'model'] : ['prompt'])
