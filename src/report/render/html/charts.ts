import { formatCount, sum } from '../format.ts'
import { type Content, h } from './element.ts'

export interface Bar {
  /** The id of the element that it stands for. */
  target: string
  title: string
  /** Stacked in this order. Each `kind` is a class, and a key of the legend. */
  parts: { kind: string; size: number }[]
}

interface Chart {
  title: string
  legend: Record<string, string>
  bars: Bar[]
  /** Shown in place of a chart with nothing to draw. */
  empty: string
}

const sizeOf = (bar: Bar) => sum(bar.parts.map((part) => part.size))

/** A column for each bar. `noun` says what one is. */
export function columns(chart: Chart, formatSize: (size: number) => string, noun: string) {
  const top = chart.bars.reduce((most, bar) => Math.max(most, sizeOf(bar)), 0)
  const slots = chart.bars.length
  const ends = [`${noun} 1`, slots > 1 ? `${noun} ${slots}` : '']
  const shapes = chart.bars.map((bar, i) => {
    let y = top
    const rects = bar.parts.map(({ kind, size }) => {
      y -= size
      return h('rect', { class: kind, x: i + gapFor(slots) / 2, y, width: 1 - gapFor(slots), height: size })
    })
    return linked(bar, rects)
  })
  const box = { viewBox: `0 0 ${slots} ${top}`, preserveAspectRatio: 'none' }
  const plot = h('svg', { class: 'columns', ...box, role: 'img', 'aria-label': chart.title }, shapes)
  return frame(chart, top > 0 && [axisOf([formatSize(top)]), plot, axisOf(ends)])
}

/** A bar on a timeline. Its parts are milliseconds. */
export interface Span extends Bar {
  start: number
  label: string
  /** A character or two, for where the label has no room. */
  mark?: string
}

/** The spans of one agent, tool or host. */
export interface Lane {
  name: string
  target: string
  spans: Span[]
}

const endOf = (span: Span) => span.start + sizeOf(span)

/** Lanes on one axis of time, each with as many rows as it has spans at once. */
export function timeline(chart: Omit<Chart, 'bars'>, lanes: Lane[], remark?: string) {
  const bars = lanes.flatMap((lane) => lane.spans)
  const total = bars.reduce((latest, span) => Math.max(latest, endOf(span)), 0)
  const share = (ms: number) => `${((ms / total) * 100).toFixed(3)}%`
  const spanView = (span: Span, i: number, row: Span[]) => {
    let x = span.start
    const rects = span.parts.map(({ kind, size }, part) => {
      x += size
      // A call that took no time still needs a mark.
      const width = size === 0 && part === span.parts.length - 1 ? 1 : share(size)
      return h('rect', { class: kind, x: share(x - size), y: 17, width, height: 10 })
    })
    const room = { x: share(span.start), width: share((row[i + 1]?.start ?? total) - span.start), height: 17 }
    // Calls that follow each other at once would otherwise read as one.
    const tick = h('line', { x1: room.x, x2: room.x, y1: 13, y2: 27 })
    return linked(
      span,
      rects,
      tick,
      h('foreignObject', room, h('div', { 'data-mark': span.mark ?? '' }, h('span', null, span.label))),
    )
  }
  const laneView = ({ name, target, spans }: Lane) => {
    const rows = rowsOf(spans).map((row) => h('svg', { role: 'img', 'aria-label': name }, row.map(spanView)))
    return h('div', { class: 'lane' }, h('a', { href: `#${target}`, title: name }, name), h('div', null, rows))
  }
  const ticks = [0, 0.5, 1].map((part) => duration(total * part))
  return frame(
    { ...chart, bars },
    total > 0 && [
      h('div', { class: 'lanes' }, lanes.map(laneView)),
      h('div', { class: 'lane' }, h('span', null), axisOf(ticks)),
      remark && axisOf([remark]),
    ],
  )
}

/** Times are rounded, so a span may seem to start this many milliseconds before the one that it followed has ended. */
const ROUNDING_MS = 2

/** Puts each span in the first row that is free when it starts. */
function rowsOf(spans: Span[]): Span[][] {
  const rows: Span[][] = []
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const free = rows.find((row) => endOf(row.at(-1) as Span) <= span.start + ROUNDING_MS)
    if (free) free.push(span)
    else rows.push([span])
  }
  return rows
}

export const duration = (ms: number): string => (ms < 10_000 ? `${formatCount(ms)} ms` : `${(ms / 1000).toFixed(1)} s`)

const gapFor = (slots: number) => (slots > 100 ? 0 : slots < 4 ? 0.6 : 0.2)

// The keyboard skips these links, since hundreds of them would stand between it and the transcript, which has the same figures.
const linked = ({ target, title }: Bar, ...shapes: Content[]) =>
  h('a', { href: `#${target}`, tabindex: -1 }, h('title', null, title), shapes)

const axisOf = (texts: string[]) =>
  h(
    'div',
    { class: 'axis' },
    texts.map((text) => h('span', null, text)),
  )

function frame({ title, legend, bars, empty }: Chart, plot: Content) {
  const used = new Set(bars.flatMap((bar) => bar.parts.filter((part) => part.size > 0).map((part) => part.kind)))
  const keys = Object.entries(legend).map(([kind, name]) => used.has(kind) && h('span', { class: `key ${kind}` }, name))
  const caption = h('figcaption', null, h('b', null, title), keys)
  return h('figure', { class: 'card', 'aria-label': title }, caption, plot || axisOf([empty]))
}
