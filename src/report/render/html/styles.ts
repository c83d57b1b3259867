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
a { color: inherit; text-decoration: none }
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
.run > summary { padding: 10px 14px }
h2 { display: inline; font-size: 14px }
h3 { padding: 6px 14px; border-top: 1px solid var(--line); background: var(--tint); font-size: 13px }
.badge { margin: 0 8px 0 4px; padding: 2px 8px; border-radius: 10px; background: var(--tint); color: var(--soft); font-size: 12px; font-weight: 600 }
.badge.changed { background: var(--amber-line); color: var(--amber) }
.badge:is(.added, .updated) { background: var(--green-line); color: var(--green) }
.badge:is(.removed, .failed, .unreadable) { background: var(--red-line); color: var(--red) }
.list { padding: 8px 14px 8px 34px; border-top: 1px solid var(--line) }
.list li { padding: 1px 0 1px 2px }
.list li::marker { font: var(--mono); font-weight: 700 }
li.changed::marker { content: '~ '; color: var(--amber) }
li.added::marker { content: '+ '; color: var(--green) }
li.removed::marker { content: '− '; color: var(--red) }
li.problem { color: var(--red) }
li.note { color: var(--soft) }
.fold > summary { color: var(--accent); font: var(--sans); font-size: 12px }
:is(.card, .comparison, .lines) > .fold > summary { padding: 5px 14px; background: var(--tint) }
:is(.run, .comparison) > .fold { border-top: 1px solid var(--line) }
.lines > .fold > summary { padding: 0 22px }
.block { position: relative; scroll-margin-top: 44px; content-visibility: auto; contain-intrinsic-size: auto 200px }
.block:is(:focus-visible, :target) { outline: 0 }
.block:is(:focus-visible, :target)::after { content: ''; position: absolute; inset: 0; border: 2px solid var(--accent); pointer-events: none }

.label { color: var(--soft); font-size: 12px }
.label.call { color: var(--accent); font: var(--mono); font-weight: 700 }
.label.failure { color: var(--red); font-weight: 600 }
.text { font: var(--mono); white-space: pre-wrap; tab-size: 4 }
.text:is(.assistant, .user, .reasoning, .note) { font: var(--sans) }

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
.sides { position: sticky; top: 0; z-index: 1; border-block: 1px solid var(--line); margin-bottom: -1px; font: var(--mono) }
.sides > div { background: var(--card) }
.turn { border-top: 1px solid var(--line); font-size: 13px; font-weight: 600 }
.turn > div { padding-block: 8px 0 }
.turn .badge { margin: 0 }
.turn > div::before { content: none }

.step { display: grid; gap: 8px; padding: 10px 14px }
.entry { display: grid; grid-template-columns: 150px 1fr; gap: 0 14px }
.entry > .label { text-align: right }
.entry:has(> div:empty) > .label { grid-column: 2; text-align: left }
.entry:is(.result, .user, .failure) > div + div:not(:empty) { margin-top: -2px; padding: 2px 10px; border-radius: 6px; background: var(--tint) }
.entry.user > div + div:not(:empty) { border-left: 3px solid var(--accent) }
.entry.failure > div + div:not(:empty) { background: var(--red-line) }
.entry:is(.setup, .reasoning) .text { color: var(--soft) }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 16px }
figure { padding: 10px 14px }
figcaption { display: flex; flex-wrap: wrap; gap: 0 12px }
figcaption b { margin-right: auto }
svg { display: block; width: 100%; height: 130px; border-block: 1px solid var(--line); shape-rendering: crispEdges }
svg a:hover { opacity: 0.7 }
rect { fill: var(--hue) }
.axis { display: flex; justify-content: space-between; font-size: 12px }
.key { color: var(--soft); font-size: 12px }
.key::before { content: ''; display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; background: var(--hue) }
.light { --hue: var(--accent-light) }
.strong { --hue: var(--accent) }
.output { --hue: var(--green) }
.failed { --hue: var(--red) }

@media (max-width: 700px) {
  body { padding: 12px }
  .pair, .entry { grid-template-columns: 1fr }
  .pair > div + div { border-left: 0 }
  .pair.both > :first-child, .gap, .keys > span, kbd { display: none }
  .sides { position: static }
  .entry > .label { text-align: left }
  .entry:has(> div:empty) > .label { grid-column: 1 }
  .entry:is(.result, .user, .failure) > div + div:not(:empty) { margin-top: 0 }
  dd { font-size: 15px; line-height: 22px }
}
`
