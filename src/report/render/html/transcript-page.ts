import { basename } from 'node:path'
import { type Entry, isExchange } from '../../../cassette/log.ts'
import { excerpt, plural } from '../../../core/text/printable.ts'
import type { Report } from '../../schema/report.ts'
import { manyLines, oneLine } from '../format.ts'
import type { Passage } from '../transcript/passage.ts'
import type { Step } from '../transcript/steps.ts'
import type { ConversationTranscript, Transcript } from '../transcript/transcript.ts'
import { type Content, h } from './element.ts'
import { markdown } from './markdown.ts'
import { aside, badge, FAILURE, fold, label, link, longText, page, STOP, section } from './page.ts'
import {
  contextPlot,
  factsOf,
  failureList,
  failureOf,
  figures,
  ID,
  isFailure,
  namesOf,
  runTimeline,
} from './run-overview.ts'

export async function transcriptPage(transcript: Transcript, report: Report, path: string): Promise<string> {
  const { conversations, asides } = transcript
  const steps = conversations.flatMap((it) => it.steps).sort((a, b) => a.number - b.number)
  const models = new Set(steps.flatMap(({ call }) => call.reply?.model ?? call.request.model ?? []))
  const wires = new Set(steps.map(({ call }) => call.api))
  const facts = oneLine([plural(conversations.length, 'conversation'), ...wires, ...models].join(' · '))
  const [main, failures] = [conversations[0], failureList(transcript)]
  const last = main?.steps.at(-1)
  const subtitle = [last && [link(ID.step(last), report.status.replace('_', ' ')), ' · '], facts]
  return page(
    { title: basename(path), subtitle, stop: 'turn', hasFailures: failures !== undefined },
    await figures(report),
    failures,
    runTimeline(transcript),
    main && contextPlot(main),
    conversationViews(transcript),
    asides.map(asidesView),
  )
}

function conversationViews({ conversations, asides }: Transcript) {
  const names = namesOf(conversations)
  const steps = conversations.flatMap((it) => it.steps)
  const startedAt = Map.groupBy(conversations.keys(), (c) => {
    const origin = conversations[c]?.startedBy
    return origin && ID.toolCall(origin.conversation, origin.toolCall)
  })
  const places = new Map<Entry | undefined, string>([
    ...steps.map((step) => [step.call.exchange, ID.step(step)] as const),
    ...asides.flatMap(({ entries }, group) => entries.map(({ entry }, i) => [entry, ID.aside(group, i)] as const)),
  ])
  const goesOnFrom = new Map(steps.map((step) => [step.call.summedUpBy, step]))
  const jump = (id: string, text: string) => h('p', { class: 'jump' }, link(id, text))

  const placedPassage = (passage: Passage, at: number, step: Step, c: number) => {
    const { role, toolCall } = passage
    const summary = role === 'history' && places.get(step.call.summedUpBy?.exchange)
    if (summary) return passageView(passage, {}, jump(summary, 'See the call that did it'))
    if (toolCall && isFailure(passage)) return passageView(passage, { id: ID.passage(step, at), ...FAILURE })
    if (role !== 'call' || !toolCall?.number) return passageView(passage)
    const id = ID.toolCall(c, toolCall.number)
    const started = startedAt.get(id)?.map((sub) => jump(ID.conversation(sub), `Started ${names[sub]?.toLowerCase()}`))
    return passageView(passage, { id, tabIndex: -1 }, started)
  }

  const sequelView = (summary: Step | undefined) => {
    const next = summary && goesOnFrom.get(summary.call)
    return (
      next && h('div', { class: 'step' }, jump(ID.step(next), `Model call ${next.number} goes on from this summary`))
    )
  }

  const originView = ({ conversation, toolCall }: NonNullable<ConversationTranscript['startedBy']>) => {
    const text = `Started by tool call ${toolCall} of ${conversation === 0 ? 'the ' : ''}${names[conversation]?.toLowerCase()}`
    return h('div', { class: 'step' }, jump(ID.toolCall(conversation, toolCall), text))
  }

  return conversations.map(({ prompt, startedBy, steps }, c) => {
    const remark = `${plural(steps.filter((step) => step.turn).length, 'turn')} · ${excerpt(prompt)}`
    return section(
      { id: ID.conversation(c), name: names[c] ?? '', open: true, remark },
      startedBy && originView(startedBy),
      sequelView(steps.at(-1)),
      steps.map((step) =>
        stepView(
          step,
          step.passages.map((passage, at) => placedPassage(passage, at, step, c)),
        ),
      ),
    )
  })
}

function stepView(step: Step, passages: Content) {
  const [id, failure] = [ID.step(step), failureOf(step)]
  const head = h(
    'h3',
    null,
    h('a', { href: `#${id}`, tabIndex: -1 }, step.turn ? `Turn ${step.turn}` : 'Failed'),
    failure && badge('failed', failure),
    step.retry > 0 && badge('retry', `retry ${step.retry}`),
    step.call.rewrote && badge('rewrote', 'rewrote earlier history'),
    aside([`model call ${step.number}`, ...factsOf(step)].join(' · ')),
  )
  return h(
    'section',
    { id, class: 'block', ...STOP, ...(failure && FAILURE) },
    head,
    h('div', { class: 'step' }, passages),
  )
}

function asidesView({ title, entries }: Transcript['asides'][number], group: number) {
  const views = entries.map(({ entry, passages }, i) =>
    h(
      'section',
      { id: ID.aside(group, i), class: 'block step', ...STOP, ...(passages.some(isFailure) && FAILURE) },
      passages.map((passage, at) => passageView(at === 0 && isExchange(entry) ? withUrlAsText(passage) : passage)),
    ),
  )
  return section({ id: `other-${group + 1}`, name: title, open: true, remark: plural(entries.length, 'call') }, views)
}

/** The column of labels has room for a request's method, but not for its URL. */
function withUrlAsText({ role, label: request, text }: Passage): Passage {
  const [method = '', ...url] = request.split(' ')
  return { role, label: method, text: `${url.join(' ')}\n${text}` }
}

function passageView(passage: Passage, attributes = {}, links?: Content) {
  const { role, label: name, toolCall } = passage
  const number =
    role === 'call' && toolCall && aside(toolCall.number ? `tool call ${toolCall.number}` : 'run by the provider')
  return h(
    'div',
    { class: `entry ${role}`, ...attributes },
    label(role, role === 'call' ? name.replace(/^(call|provider ran) /, '') : name, number),
    h('div', null, passageText(passage), links),
  )
}

function passageText({ role, label: name, text }: Passage): Content {
  const isBackground = (role === 'setup' || role === 'reasoning') && (text.length > 200 || text.split('\n').length > 3)
  const isProse = role === 'assistant' || role === 'reasoning'
  if (!isBackground) return isProse ? markdown(text) : longText(role, text)
  // Only the names of tools start at the margin.
  const gist = name.startsWith('tools') ? (text.match(/^\S.*/gm) ?? []).join(', ') : text
  return fold(excerpt(gist, 90), isProse ? markdown(text) : h('div', { class: `text ${role}` }, manyLines(text)))
}
