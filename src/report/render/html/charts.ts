import { formatCount } from '../format.ts'
import { sum } from '../review.ts'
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
  const axis = [`${noun} 1`, slots > 1 ? `${noun} ${slots}` : '']
  const shapes = chart.bars.map((bar, i) => {
    let y = top
    const rects = bar.parts.map(({ kind, size }) => {
      y -= size
      return h('rect', { class: kind, x: i + gapFor(slots) / 2, y, width: 1 - gapFor(slots), height: size })
    })
    return linked(bar, rects)
  })
  return frame(chart, top > 0 && { box: `0 0 ${slots} ${top}`, shapes, top: formatSize(top), axis })
}

/** A row for each bar, which starts where the one before it ends. */
export function waterfall(chart: Chart) {
  const rows = Math.max(chart.bars.length, 4)
  const height = 1 - gapFor(rows)
  let x = 0
  const shapes = chart.bars.map((bar, i) => {
    const rects = bar.parts.map(({ kind, size }) => {
      x += size
      return h('rect', { class: kind, x: x - size, y: i, width: size, height })
    })
    return linked(bar, rects)
  })
  const axis = ['0', duration(x)]
  return frame(chart, x > 0 && { box: `0 0 ${x} ${rows - 1 + height}`, shapes, top: 'calls, end to end', axis })
}

export const duration = (ms: number): string => (ms < 10_000 ? `${formatCount(ms)} ms` : `${formatCount(ms / 1000)} s`)

const gapFor = (slots: number) => (slots > 100 ? 0 : slots < 4 ? 0.6 : 0.2)

// The keyboard skips these links, since hundreds of them would stand between it and the transcript, which has the same figures.
const linked = ({ target, title }: Bar, rects: Content) =>
  h('a', { href: `#${target}`, tabindex: -1 }, h('title', null, title), rects)

function frame(
  { title, legend, bars, empty }: Chart,
  plot: false | { box: string; shapes: Content; top: string; axis: string[] },
) {
  if (!plot)
    return h('figure', { class: 'card' }, h('figcaption', null, h('b', null, title)), h('p', { class: 'axis' }, empty))
  const used = new Set(bars.flatMap((bar) => bar.parts.filter((part) => part.size > 0).map((part) => part.kind)))
  const keys = Object.entries(legend).map(([kind, name]) => used.has(kind) && h('span', { class: `key ${kind}` }, name))
  const axis = (texts: string[]) =>
    h(
      'div',
      { class: 'axis' },
      texts.map((text) => h('span', null, text)),
    )
  return h(
    'figure',
    { class: 'card' },
    h('figcaption', null, h('b', null, title), keys),
    axis([plot.top]),
    h('svg', { viewBox: plot.box, preserveAspectRatio: 'none', role: 'img', 'aria-label': title }, plot.shapes),
    axis(plot.axis),
  )
}
