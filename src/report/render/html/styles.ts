export const STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0e1116);
  --card: light-dark(#fff, #161b22);
  --tint: light-dark(#f3f5f8, #1c222b);
  --line: light-dark(#dde2e8, #2d3540);
  --ink: light-dark(#1c2128, #e2e8f0);
  --soft: light-dark(#59636e, #9aa5b3);
  --accent: light-dark(#2458d3, #7aa7ff);
  --accent-light: light-dark(#a9c1f5, #3a548a);
  --red: light-dark(#b42330, #ff8d92);
  --red-line: light-dark(#fff0f0, #2f1c21);
  --red-word: light-dark(#ffc7c9, #6e2a31);
  --green: light-dark(#166b35, #6bd68b);
  --green-line: light-dark(#ebfaef, #15291f);
  --green-word: light-dark(#aeeabf, #1f5a34);
  --amber: light-dark(#805400, #ecc05c);
  --amber-line: light-dark(#fff3cf, #382d12);
  --mono: 12.5px/20px ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', monospace;
  --sans: 14px/20px -apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif;
}
* { box-sizing: border-box; margin: 0; min-width: 0 }
body { max-width: 1280px; margin: auto; padding: 24px; background: var(--page); color: var(--ink); font: var(--sans); overflow-wrap: anywhere }
html { scroll-padding-top: 80px }
a { color: inherit; text-decoration: none }
.link { text-decoration: underline; text-decoration-color: var(--accent-light); text-underline-offset: 3px }
.link:hover, .jump { color: var(--accent) }
.jump { margin: 2px 0; font-size: 12px }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px }
main { display: grid; gap: 16px }
header { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: center; justify-content: space-between; margin-bottom: 16px }
h1 { font-size: 22px; line-height: 30px; letter-spacing: -0.01em }
header p, .keys, .aside, .was, dt, .axis { color: var(--soft); font-weight: 400 }
.keys { display: flex; gap: 16px; align-items: center; font-size: 12px }
kbd { margin-right: 3px; padding: 1px 5px; border: 1px solid var(--line); border-radius: 4px; background: var(--card); font: var(--mono) }
button kbd { margin: 0 0 0 4px }
button { padding: 4px 6px 4px 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--card); color: var(--ink); font: inherit; cursor: pointer }
button[aria-pressed=true] { border-color: var(--accent) }
.aside { margin-left: 10px; font-size: 12px }
.card, .tiles > div { border: 1px solid var(--line); border-radius: 8px; background: var(--card); overflow: clip }
.tiles { display: flex; flex-wrap: wrap; gap: 8px }
.tiles > div { flex: 1 1 auto; padding: 8px 14px }
dt { font-size: 12px }
dd { font-size: 18px; line-height: 26px; font-weight: 600; font-variant-numeric: tabular-nums }

summary { cursor: pointer }
.run > summary, .card > h2 { padding: 10px 14px }
.run > summary { position: sticky; top: 0; z-index: 3; display: flex; align-items: center; height: 40px; background: var(--card); box-shadow: 0 1px var(--line); white-space: nowrap }
.run > summary::before { content: ''; flex: none; margin-right: 8px; border: solid transparent; border-width: 4px 0 4px 7px; border-left-color: var(--soft) }
.run[open] > summary::before { rotate: 90deg }
.run > summary > * { overflow: hidden; text-overflow: ellipsis }
.run > summary > .badge { flex: none; margin-left: 0; padding-block: 0 }
.run > summary > .aside { flex: 1 1 0 }
/* Paths differ at their ends, so a long one loses its start. */
.run > summary > h2 { direction: rtl }
h2 { font-size: 14px }
h3 { padding: 6px 14px; border-top: 1px solid var(--line); background: var(--tint); font-size: 13px }
.badge { margin: 0 8px 0 4px; padding: 2px 8px; border-radius: 10px; background: var(--tint); color: var(--soft); font-size: 12px; font-weight: 600; white-space: nowrap }
h3 .badge { margin: 0 0 0 8px }
.badge:is(.changed, .retry, .rewrote) { background: var(--amber-line); color: var(--amber) }
.badge:is(.added, .updated) { background: var(--green-line); color: var(--green) }
.badge:is(.removed, .failed, .unreadable) { background: var(--red-line); color: var(--red) }
.list { padding: 8px 14px 8px 34px; border-top: 1px solid var(--line) }
.list li { padding: 1px 0 1px 2px }
.list li::marker { font: var(--mono); font-weight: 700 }
li.changed::marker { content: '~ '; color: var(--amber) }
li.told::marker { content: '» '; color: var(--accent) }
li.added::marker { content: '+ '; color: var(--green) }
li.removed::marker { content: '− '; color: var(--red) }
li.problem { color: var(--red) }
li.problem::marker { content: '! ' }
.index { padding: 6px 14px; border-top: 1px solid var(--line); list-style: none }
.index li { display: grid; grid-template-columns: 92px auto minmax(30%, 1fr); align-items: baseline; padding: 2px 0 }
.index .badge { justify-self: start; margin: 0; padding-block: 0 }
.index .aside { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.touched { padding: 6px 14px; color: var(--soft); font-size: 12px }
.touched > span, .touched a { display: inline-block; margin-right: 10px }
.touched .fold[open] > summary { translate: -7px }
.edit > .lines { margin: 0 0 -1px; border-bottom: 1px solid var(--line) }
.edit .lines .pair > div { padding-block: 2px }
li.note { color: var(--soft) }
.fold > summary { color: var(--accent); font: var(--sans); font-size: 12px }
:is(.card, .comparison, .lines) > .fold > summary { padding: 5px 14px; background: var(--tint) }
:is(.run, .comparison) > .fold { border-top: 1px solid var(--line) }
:is(.lines, .lines > .fold) > .fold > summary { padding: 0 22px; background: var(--tint) }
.fold[open] { position: relative }
.fold.fold[open] > summary { position: absolute; inset: 0 auto 0 0; z-index: 1; display: block; width: 7px; padding: 0; overflow: hidden; border-left: 2px solid var(--accent-light); background: none }
.fold.fold[open] > summary:is(:hover, :focus-visible) { border-left: 4px solid var(--accent); outline: 0 }
.fold[open] > summary > span { display: block; width: 0; height: 0; overflow: hidden }
:is(.entry, .pair) .fold[open] > summary { translate: -7px }
/* A fold in the middle of a line. */
:is(.text:not(.lines), .lines .pair) .fold, :is(.text:not(.lines), .lines .pair) .fold[open]::details-content { display: contents }
:is(.text:not(.lines), .lines .pair) .fold:not([open])::details-content { display: inline-block }
:is(.text:not(.lines), .lines .pair) .fold:not([open]) > summary { display: inline list-item; margin: 0 4px; padding: 1px 6px; border: 1px solid var(--line); border-radius: 4px; background: var(--card); white-space: nowrap }
:is(.text:not(.lines), .lines .pair) .fold[open] > summary { position: static; display: inline-block; width: 4px; height: 1em; translate: none; vertical-align: middle }
.block, .row, .entry { position: relative }
:is(.block, .row, .entry):focus { outline: 0 }
:is(.block, .row, .entry):focus::after { content: ''; position: absolute; inset: 0; border: 2px solid var(--accent); pointer-events: none }
.entry:focus::after { inset: -5px -14px }
.run { scroll-margin-top: -72px }

.label { color: var(--soft); font-size: 12px }
.label.call { color: var(--accent); font: var(--mono); font-weight: 700 }
.label.failure { color: var(--red); font-weight: 600 }
.text { font: var(--mono); white-space: pre-wrap; tab-size: 4 }
.label.history { color: var(--amber); font-weight: 600 }
.text:is(.assistant, .history, .user, .reasoning, .note) { font: var(--sans) }
.prose :is(p, ul, ol, blockquote, .code, .table, .heading, hr):not(:first-child) { margin-top: 6px }
.prose :is(ul, ol) { padding-left: 22px }
.prose .heading { font-weight: 700 }
.prose blockquote { padding-left: 10px; border-left: 3px solid var(--line); color: var(--soft) }
.prose hr { border: 0; border-top: 1px solid var(--line) }
.prose code { padding: 1px 4px; font: var(--mono); white-space: pre-wrap }
.prose :is(code, .code) { border-radius: 5px; background: color-mix(in srgb, var(--soft) 13%, transparent) }
.prose .code { padding: 6px 10px }
.prose .table { overflow-x: auto }
.prose table { border-collapse: collapse; overflow-wrap: normal }
.prose :is(th, td) { padding: 2px 10px; border: 1px solid var(--line); text-align: left }

.pair { display: grid; grid-template-columns: 1fr 1fr }
.pair > div { position: relative; padding: 4px 14px 4px 22px }
.pair > div + div { border-left: 1px solid var(--line) }
.pair.head > div { padding-bottom: 0 }
.lines .pair > div { min-height: 20px; padding-block: 0 }
.old { background: var(--red-line) }
.new { background: var(--green-line) }
.old::before, .new::before { position: absolute; left: 8px; font: var(--mono) }
.old::before { content: '−'; color: var(--red) }
.new::before { content: '+'; color: var(--green) }
.gap { background: var(--page) }
del, ins { border-radius: 3px; text-decoration: none }
del { background: var(--red-word) }
ins { background: var(--green-word) }
.sides { position: sticky; top: 40px; z-index: 2; border-block: 1px solid var(--line); margin-bottom: -1px; font: var(--mono) }
.sides > div { overflow: hidden; background: var(--card); text-overflow: ellipsis; white-space: nowrap }
.turn { border-top: 1px solid var(--line); font-size: 13px; font-weight: 600 }
.turn > div { padding-block: 8px 0 }
.turn .badge { margin: 0 0 0 4px }
.turn > div::before { content: none }

.step { display: grid; gap: 8px; padding: 10px 14px }
.entry { display: grid; grid-template-columns: 150px 1fr; gap: 0 14px }
.entry > .label { text-align: right }
.label .aside { font: var(--sans); font-size: 12px }
.entry > .label .aside { display: block; margin: 0; line-height: 14px }
.entry:has(> div:empty) > .label { grid-column: 2; text-align: left }
.entry:is(.result, .user, .failure) > div + div:not(:empty) { margin-top: -2px; padding: 2px 10px; border-radius: 6px; background: var(--tint) }
.entry.user > div + div:not(:empty) { border-left: 3px solid var(--accent) }
.entry.failure > div + div:not(:empty) { background: var(--red-line) }
.entry:is(.setup, .reasoning) :is(.text, .prose) { color: var(--soft) }

figure { padding: 10px 14px }
figcaption { display: flex; flex-wrap: wrap; gap: 0 12px }
figcaption b { margin-right: auto }
svg { display: block; width: 100%; shape-rendering: crispEdges }
.columns { height: 80px; border-block: 1px solid var(--line) }
.lanes { max-height: 60vh; margin-top: 6px; overflow: hidden auto; border-bottom: 1px solid var(--line) }
.lane { display: grid; grid-template-columns: min(220px, 30%) 1fr; gap: 10px; font-size: 12px }
.lanes > .lane { border-top: 1px solid var(--line) }
.lane > a { padding-top: 6px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.lane svg { height: 32px; overflow: visible }
.lane rect { stroke: var(--hue); stroke-width: 1px }
foreignObject div { container-type: inline-size; color: var(--soft); font-size: 11px; line-height: 17px }
foreignObject span { display: block; padding-right: 4px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
@container (width < 64px) { foreignObject span { display: none } }
@container (14px <= width < 64px) { foreignObject div::before { content: attr(data-mark) } }
.lane line { stroke: var(--soft) }
svg a:hover { opacity: 0.7 }
rect { fill: var(--hue) }
.axis { display: flex; justify-content: space-between; font-size: 12px }
.key { color: var(--soft); font-size: 12px }
.key::before { content: ''; display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; background: var(--hue) }
.light { --hue: var(--accent-light) }
.strong { --hue: var(--accent) }
.output { --hue: var(--green) }
.other { --hue: var(--soft) }
.rewrote { --hue: light-dark(#d99a06, #ecc05c) }
.failed { --hue: var(--red) }

@media (max-width: 700px) {
  body { padding: 12px }
  .pair, .entry { grid-template-columns: 1fr }
  .pair > div + div { border-left: 0 }
  .pair.both > :first-child, .gap, .keys > span, kbd { display: none }
  button { padding-right: 10px }
  .list .aside { display: block; margin: 0 }
  .sides { position: static }
  .index li { grid-template-columns: 92px 1fr }
  .index .aside { grid-column: 2; margin: 0 }
  .entry > .label .aside { display: inline; margin-left: 10px }
  h3 .aside { display: block; margin: 0 }
  html { scroll-padding-top: 48px }
  .run { scroll-margin-top: -40px }
  .entry > .label { text-align: left }
  .entry:has(> div:empty) > .label { grid-column: 1 }
  .entry:is(.result, .user, .failure) > div + div:not(:empty) { margin-top: 0 }
  dd { font-size: 15px; line-height: 22px }
}
`
