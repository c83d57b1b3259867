// The top of a transcript's page: its figures, its failures, the timeline and the plot of context size.
import { type Entry, isExchange } from '../../../cassette/log.ts'
import { excerpt, plural } from '../../../core/text/printable.ts'
import { ProviderError } from '../../../wire/reply/provider-error.ts'
import type { ModelCall } from '../../calls/model-calls.ts'
import type { Report } from '../../schema/report.ts'
import { reportUsage } from '../../schema/usage.ts'
import { figureRows, figuresOf } from '../figures.ts'
import { formatCount, oneLine, sum } from '../format.ts'
import type { Passage } from '../transcript/passage.ts'
import { FAILURE_NAMES, type Step } from '../transcript/steps.ts'
import type { ConversationTranscript, Transcript } from '../transcript/transcript.ts'
import { type Bar, columns, duration, type Lane, type Span, timeline } from './charts.ts'
import { h } from './element.ts'
import { aside, link, shortList, tiles } from './page.ts'

/** The ids of the places on the page. Indexes count from 0, and numbers from 1. */
export const ID = {
  conversation: (index: number) => `conversation-${index + 1}`,
  step: ({ number }: Step) => `model-call-${number}`,
  toolCall: (conversation: number, number: number) => `${ID.conversation(conversation)}-tool-call-${number}`,
  passage: (step: Step, index: number) => `${ID.step(step)}-part-${index + 1}`,
  aside: (group: number, index: number) => `other-${group + 1}-${index + 1}`,
}

/** Such as `Sub-agent 2`. A title has a number only where several conversations share it. */
export function namesOf(conversations: ConversationTranscript[]): string[] {
  const byTitle = Map.groupBy(conversations, ({ title }) => title)
  const counts = new Map<string, number>()
  return conversations.map(({ title }) => {
    counts.set(title, (counts.get(title) ?? 0) + 1)
    return byTitle.get(title)?.length === 1 ? title : `${title} ${counts.get(title)}`
  })
}

export const isFailure = ({ role }: Passage) => role === 'failure'

/** Such as `rate limit (HTTP 429)`, for a model call that gave no turn. */
export function failureOf({ call: { outcome, reply } }: Step): string | undefined {
  if (reply) return undefined
  if (!(outcome instanceof ProviderError)) return outcome.refusal ? 'refusal' : 'empty reply'
  return FAILURE_NAMES[outcome.kind] + (outcome.status && outcome.status >= 400 ? ` (HTTP ${outcome.status})` : '')
}

/** In milliseconds. 0 if it was not measured. */
function timeOf(entry: Entry): number {
  return isExchange(entry) ? sum(entry.response.delays ?? []) + (entry.response.endDelay ?? 0) : (entry.took ?? 0)
}

/** From the request to the end of the reply, with any polls and continuations. */
function timeOfCall({ exchange, later }: ModelCall): number {
  const last = later.at(-1)
  if (last?.at !== undefined && exchange.at !== undefined) return last.at + timeOf(last) - exchange.at
  return sum([exchange, ...later].map(timeOf))
}

/** The time and the tokens of a model call, as far as they are known. */
export function factsOf({ call }: Step): string[] {
  const { exchange, reply } = call
  const [time, wait, usage] = [timeOfCall(call), reply?.ttft_ms, reply?.usage]
  return [
    ...(exchange.at ? [`at ${duration(exchange.at)}`] : []),
    ...(wait ? [`first token ${duration(wait)}`] : []),
    ...(time ? [`${duration(time)} in all`] : []),
    ...(usage ? [`${formatCount(usage.prompt_tokens)} tokens in, ${formatCount(usage.completion_tokens)} out`] : []),
  ]
}

/** The same figures as a review has, over the whole run. */
export async function figures(report: Report) {
  const totals = await figuresOf([report])
  return tiles(figureRows(totals, totals).map(({ label, after }) => ({ label, value: after })))
}

interface Failure {
  /** What it is counted as. */
  noun: string
  target: string
  name: string
  detail: string
}

function failuresOf({ conversations, asides }: Transcript): Failure[] {
  const names = namesOf(conversations)
  const inConversations = conversations.flatMap(({ steps }, c) =>
    steps.flatMap((step, i): Failure[] => {
      const where = c > 0 ? `${names[c]}: ` : ''
      const [failure, next] = [failureOf(step), steps[i + 1]]
      if (failure) {
        const detail = next ? `retried as model call ${next.number}` : 'not retried'
        return [
          { noun: 'model call', target: ID.step(step), name: `${where}Model call ${step.number}: ${failure}`, detail },
        ]
      }
      return step.passages.flatMap((passage, at) => {
        const { toolCall, text } = passage
        if (!toolCall || !isFailure(passage)) return []
        const name = `${where}${toolCall.number ? `Tool call ${toolCall.number}:` : "The provider's tool"} ${toolCall.name} failed`
        return { noun: 'tool call', target: ID.passage(step, at), name, detail: text }
      })
    }),
  )
  const elsewhere = asides.flatMap(({ entries }, group) =>
    entries.flatMap(({ entry, passages }, i) =>
      passages.filter(isFailure).map(({ label, text }) => ({
        noun: isExchange(entry) ? 'request' : 'wrapped tool',
        target: ID.aside(group, i),
        name: isExchange(entry) ? `${excerpt(passages[0]?.label ?? '')}: ${label}` : `${entry.name} failed`,
        detail: text,
      })),
    ),
  )
  return [...inConversations, ...elsewhere]
}

/** Counts what went wrong, and links to each. Nothing if all went well. */
export function failureList(transcript: Transcript) {
  const failures = failuresOf(transcript)
  if (failures.length === 0) return undefined
  const counts = [...Map.groupBy(failures, ({ noun }) => noun)].map(([noun, some]) =>
    plural(some.length, `failed ${noun}`),
  )
  const retries = transcript.conversations.flatMap(({ steps }) => steps.filter((step) => step.retry > 0)).length
  if (retries > 0) counts.push(retries === 1 ? '1 retry' : `${retries} retries`)
  const items = failures.map(({ target, name, detail }) =>
    h('li', { class: 'problem' }, link(target, oneLine(name)), aside(excerpt(detail))),
  )
  return h(
    'nav',
    { class: 'card', 'aria-label': 'Failures' },
    h('h2', null, counts.join(', ')),
    shortList(items, 'failure'),
  )
}

const barOf = (step: Step, parts: Record<string, number>): Bar => ({
  target: ID.step(step),
  title: `Model call ${step.number}: ${[failureOf(step) ?? [], factsOf(step)].flat().join(' · ')}`,
  parts: Object.entries(parts).map(([kind, size]) => ({ kind, size })),
})

/** A lane for each conversation, wrapped tool and other host. */
export function runTimeline({ conversations, asides }: Transcript) {
  const steps = conversations.flatMap((it) => it.steps).sort((a, b) => a.number - b.number)
  const isTimed = steps.every(({ call }) => call.exchange.at !== undefined)
  // Format 1 and imported traffic know how long each call took, but not when it began.
  const starts = new Map<Step, number>()
  let end = 0
  for (const step of steps) {
    starts.set(step, isTimed ? (step.call.exchange.at ?? 0) : end)
    end += timeOfCall(step.call)
  }
  const names = namesOf(conversations)
  const lanes = conversations.map((it, c) => ({
    name: c === 0 ? `${names[c]}` : `${names[c]}: ${excerpt(it.prompt)}`,
    target: ID.conversation(c),
    spans: it.steps.map((step) => stepSpan(step, starts.get(step) ?? 0)),
  }))
  const others = isTimed ? asideLanes(asides) : []
  const legend = { light: 'to first token', strong: 'reply', output: 'tool', other: 'other traffic', failed: 'failed' }
  const remark = isTimed ? undefined : 'This cassette does not say when each call began, so they are laid end to end.'
  return timeline({ title: 'Timeline', legend, empty: 'This cassette has no timing.' }, [...lanes, ...others], remark)
}

function stepSpan(step: Step, start: number): Span {
  const { reply } = step.call
  const time = timeOfCall(step.call)
  const wait = Math.min(time, reply?.ttft_ms ?? 0)
  const tools = [...new Set(reply?.tool_calls.map((call) => call.name))].join(', ')
  const label = failureOf(step) ?? excerpt(`Turn ${step.turn}${tools && `: ${tools}`}`)
  return {
    ...barOf(step, reply ? { light: wait, strong: time - wait } : { failed: time }),
    start,
    label,
    mark: String(step.turn ?? '!'),
  }
}

function asideLanes(asides: Transcript['asides']): Lane[] {
  const placed = asides.flatMap(({ entries }, group) => entries.map((it, i) => ({ ...it, target: ID.aside(group, i) })))
  const spans = placed.flatMap(({ entry, passages, target }) => {
    if (entry.at === undefined) return []
    const url = isExchange(entry) ? entry.request.url.replace(/^\w+:\/\//, '') : ''
    const [lane, label, kind] = isExchange(entry)
      ? [url.replace(/[:/].*/s, ''), `${entry.request.method} ${url.replace(/^[^/]*/, '')}`, 'other']
      : [`Tool ${entry.name}`, passages[0]?.text || entry.name, 'output']
    const parts = [{ kind: passages.some(isFailure) ? 'failed' : kind, size: timeOf(entry) }]
    const title = `${excerpt(label)}: ${duration(timeOf(entry))}`
    return { lane: excerpt(lane), target, title, parts, start: entry.at, label: excerpt(label) }
  })
  return [...Map.groupBy(spans, ({ lane }) => lane)].map(([name, some]) => ({
    name,
    target: some[0]?.target ?? '',
    spans: some,
  }))
}

export function contextPlot({ steps }: ConversationTranscript) {
  const bars = steps.flatMap((step) => {
    const { reply } = step.call
    if (!reply) return []
    const counts = reply.context_usage ?? reply.usage
    const usage = counts && reportUsage(counts)
    const fresh = usage && usage.input_tokens + (usage.cache_creation_tokens ?? 0)
    const input = { [step.call.rewrote ? 'rewrote' : 'strong']: fresh ?? 0 }
    return barOf(step, { light: usage?.cache_read_tokens ?? 0, ...input, output: usage?.output_tokens ?? 0 })
  })
  const legend = { light: 'cached', strong: 'input', rewrote: 'input after a rewrite', output: 'output' }
  const chart = { title: 'Context size', legend, bars, empty: 'The provider reported no usage.' }
  return columns(chart, (size) => `${formatCount(size)} tokens`, 'turn')
}
