import { basename } from 'node:path'
import { excerpt, plural } from '../../../core/text/printable.ts'
import type { ModelCall } from '../../conversations/model-calls.ts'
import { reportUsage } from '../../schema/usage.ts'
import { formatCount, manyLines, oneLine } from '../format.ts'
import { meanTtft, sum } from '../review.ts'
import type { ConversationTranscript, Passage, Step, Transcript } from '../transcript.ts'
import { type Bar, columns, duration, waterfall } from './charts.ts'
import { h } from './element.ts'
import { fold, label, longText, page, STOP, tiles } from './page.ts'

const idOf = ({ index }: ModelCall) => `call-${index + 1}`
const timeOf = ({ exchange: { response } }: ModelCall) => response.delays && sum(response.delays)

export function transcriptPage({ conversations, asides }: Transcript, path: string): string {
  const calls = conversations.flatMap(({ steps }) => steps.map((step) => step.call)).sort((a, b) => a.index - b.index)
  const models = new Set(calls.flatMap(({ reply, request }) => reply?.model ?? request.model ?? []))
  const wires = new Set(calls.map((call) => call.wire.name))
  const subtitle = oneLine([plural(conversations.length, 'conversation'), ...wires, ...models].join(' · '))
  return page(
    { title: basename(path), subtitle, stop: 'turn' },
    conversations[0] && [
      overview(calls),
      h('div', { class: 'charts' }, timeline(calls), contextPlot(conversations[0])),
    ],
    conversations.map(conversationView),
    asides.map(({ title, passages }) =>
      h(
        'details',
        { class: 'card run', open: true },
        h('summary', null, h('h2', null, title)),
        h('div', { class: 'step' }, passages.map(passageView)),
      ),
    ),
  )
}

function overview(calls: ModelCall[]) {
  const replies = calls.flatMap((call) => call.reply ?? [])
  const wait = meanTtft(replies)
  return tiles([
    { label: 'Turns', value: formatCount(replies.length) },
    { label: 'Tool calls', value: formatCount(sum(replies.map((reply) => reply.tool_calls.length))) },
    { label: 'Input tokens', value: formatCount(sum(replies.map((reply) => reply.usage?.prompt_tokens ?? 0))) },
    { label: 'Output tokens', value: formatCount(sum(replies.map((reply) => reply.usage?.completion_tokens ?? 0))) },
    { label: 'Mean time to first token', value: wait === null ? 'n/a' : duration(wait) },
  ])
}

/** The time and the tokens of a call, as far as they are known. */
function factsOf(call: ModelCall): string[] {
  const [time, wait, usage] = [timeOf(call), call.reply?.ttft_ms, call.reply?.usage]
  return [
    ...(wait ? [`first token ${duration(wait)}`] : []),
    ...(time ? [`${duration(time)} in all`] : []),
    ...(usage ? [`${formatCount(usage.prompt_tokens)} tokens in, ${formatCount(usage.completion_tokens)} out`] : []),
  ]
}

const barOf = (call: ModelCall, parts: Record<string, number>): Bar => ({
  target: idOf(call),
  title: `Call ${call.index + 1}: ${factsOf(call).join(' · ')}`,
  parts: Object.entries(parts).map(([kind, size]) => ({ kind, size })),
})

/** With more rows than this, a call is too small to show its wait, so each gets a column instead. */
const MOST_ROWS = 24

function timeline(calls: ModelCall[]) {
  const bars = calls.map((call) => {
    const [time, wait] = [timeOf(call) ?? 0, call.reply?.ttft_ms ?? 0]
    return barOf(call, call.reply ? { light: wait, strong: Math.max(0, time - wait) } : { failed: time })
  })
  const legend = { light: 'to first token', strong: 'reply', failed: 'failed' }
  const chart = { title: 'Timeline', legend, bars, empty: 'This cassette has no timing.' }
  return bars.length > MOST_ROWS ? columns(chart, duration, 'call') : waterfall(chart)
}

function contextPlot({ steps }: ConversationTranscript) {
  const bars = steps.flatMap(({ call }) => {
    if (!call.reply) return []
    const usage = call.reply.usage && reportUsage(call.reply.usage)
    const fresh = usage && usage.input_tokens + (usage.cache_creation_tokens ?? 0)
    return barOf(call, { light: usage?.cache_read_tokens ?? 0, strong: fresh ?? 0, output: usage?.output_tokens ?? 0 })
  })
  const legend = { light: 'cached', strong: 'input', output: 'output' }
  const chart = { title: 'Context size', legend, bars, empty: 'The provider reported no usage.' }
  return columns(chart, (size) => `${formatCount(size)} tokens`, 'turn')
}

function conversationView({ title, prompt, steps }: ConversationTranscript) {
  const size = plural(steps.filter((step) => step.turn).length, 'turn')
  const summary = h(
    'summary',
    null,
    h('h2', null, title),
    h('span', { class: 'aside' }, `${size} · ${excerpt(prompt)}`),
  )
  return h('details', { class: 'card run', open: true }, summary, steps.map(stepView))
}

function stepView({ call, turn, passages }: Step) {
  const name = turn ? `Turn ${turn}` : h('span', { class: 'badge failed' }, 'no reply')
  const head = h(
    'h3',
    null,
    h('a', { href: `#${idOf(call)}`, tabIndex: -1 }, name),
    h('span', { class: 'aside' }, factsOf(call).join(' · ')),
  )
  return h(
    'section',
    { id: idOf(call), class: 'block', ...STOP },
    head,
    h('div', { class: 'step' }, passages.map(passageView)),
  )
}

function passageView({ role, label: name, text }: Passage) {
  const isBackground = (role === 'setup' || role === 'reasoning') && (text.length > 200 || text.split('\n').length > 3)
  const content = isBackground
    ? fold(excerpt(text, 90), h('div', { class: `text ${role}` }, manyLines(text)))
    : longText(role, text)
  return h(
    'div',
    { class: `entry ${role}` },
    label(role, role === 'call' ? name.replace(/^call /, '') : name),
    h('div', null, content),
  )
}
