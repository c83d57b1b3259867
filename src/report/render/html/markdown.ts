// Shows a model's Markdown. The parser's tokens become elements from a short list, and its HTML is never used.
// Links, images, HTML and entities are not parsed at all, so `![chart](https://example.com/x)` reads as just that.
import MarkdownIt from 'markdown-it'
import { plural } from '../../../core/text/printable.ts'
import { manyLines } from '../format.ts'
import { type Content, h } from './element.ts'
import { fold, label, longText } from './page.ts'

const parser = new MarkdownIt({ html: false }).disable(['link', 'image', 'autolink', 'reference', 'entity'])

type Token = ReturnType<typeof parser.parse>[number]

const TAGS = new Set(['p', 'ul', 'li', 'blockquote', 'em', 'strong', 's', 'thead', 'tbody', 'tr', 'th', 'td'])

/** Blocks that start after this many lines are folded. */
const SHOWN_LINES = 30

export function markdown(source: string): Content {
  const text = manyLines(source)
  const tokens = parser.parse(text, {})
  // Markdown drops some text, such as the cells of a row that is wider than its table. A reviewer must see it all.
  if (letterCount(tokens.map(textOf).join('')) < letterCount(text)) return longText('assistant', source)
  const late = tokens.find(({ level, map }) => level === 0 && map && map[0] >= SHOWN_LINES)
  const cut = late ? tokens.indexOf(late) : tokens.length
  const hidden = late?.map && plural(text.trimEnd().split('\n').length - late.map[0], 'more line')
  const rest = hidden && fold(hidden, elements(tokens.slice(cut)))
  return text && h('div', { class: 'prose' }, elements(tokens.slice(0, cut)), rest)
}

const textOf = (token: Token): string => token.info + token.content

const letterCount = (text: string) => text.replace(/\P{L}+/gu, '').length

/** Tokens are a flat list, in which one opens an element and a later one closes it. */
function elements(tokens: Token[]): Content[] {
  const parents: [opening: Token, siblings: Content[]][] = []
  let content: Content[] = []
  for (const token of tokens) {
    if (token.nesting === 0) content.push(leaf(token))
    else if (token.nesting === 1) {
      parents.push([token, content])
      content = []
    } else {
      const [opening, siblings] = parents.pop() as (typeof parents)[number]
      siblings.push(container(opening, content))
      content = siblings
    }
  }
  return content
}

function container(token: Token, content: Content[]): Content {
  // A real heading would pass for one of the page's own.
  if (token.type === 'heading_open') return h('div', { class: 'heading' }, content)
  if (token.tag === 'ol') return h('ol', { start: Number(token.attrGet('start') ?? 1) }, content)
  if (token.tag === 'table') return h('div', { class: 'table' }, h('table', null, content))
  return TAGS.has(token.tag) && !token.hidden ? h(token.tag, null, content) : content
}

function leaf({ type, content, info, children }: Token): Content {
  switch (type) {
    case 'inline':
      return elements(children ?? [])
    case 'code_inline':
      return h('code', null, content)
    case 'fence':
    case 'code_block':
      return h('div', { class: 'code' }, info && label('note', info), longText('result', content))
    case 'softbreak':
    case 'hardbreak':
      return h('br', null)
    case 'hr':
      return h('hr', null)
    default:
      return content
  }
}
