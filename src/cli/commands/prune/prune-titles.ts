// A test that Vitest does not list today may still exist on another machine: under an `if`, or as a case of a table
// that is built from the environment. This reads a test file's source for such tests, and errs towards finding one.
import type { TaskNode } from '../../../runner/cassette-names.ts'

interface Declaration {
  isSuite: boolean
  /** The titles that it may have. */
  pattern: RegExp
  /** They follow from the source alone. */
  fixed: boolean
}

/** Why the file may still declare a test with these titles, or `undefined` if it cannot. */
export function whyStillPossible(titles: string[], source: string, tree: TaskNode): string | undefined {
  const declarations = declarationsIn(source)
  const nodes = descendants(tree)
  const fits = (declaration: Declaration, node: TaskNode) =>
    declaration.isSuite === (node.tasks !== undefined) && declaration.pattern.test(node.name)
  if (nodes.some((node) => !declarations.some((declaration) => fits(declaration, node)))) {
    return 'has tests that another module declares, and this may be one'
  }

  const candidates = titles.map((name, i) =>
    declarations.filter((declaration) => fits(declaration, i < titles.length - 1 ? { name, tasks: [] } : { name })),
  )
  if (candidates.some((list) => list.length === 0)) return undefined
  const isUnlisted = (declaration: Declaration) =>
    declarations.filter(
      ({ isSuite, pattern }) => isSuite === declaration.isSuite && pattern.source === declaration.pattern.source,
    ).length > nodes.filter((node) => fits(declaration, node)).length
  if (candidates.flat().some(({ fixed }) => !fixed)) return 'computes its titles, and may give this one elsewhere'
  return candidates.flat().some(isUnlisted) ? 'still holds this title, perhaps under a condition' : undefined
}

function descendants({ tasks = [] }: TaskNode): TaskNode[] {
  return tasks.flatMap((task) => [task, ...descendants(task)])
}

const STRING = /'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`/sy
const STRINGS = new RegExp(STRING, 'gs')
const CALLEE = /(?<![\w$.])(?:\w*[tT]est|it|describe|suite)\b/g
const MODIFIER = /\s*\.(concurrent|sequential|shuffle|skip|only|todo|fails|describe|suite|each|for|skipIf|runIf)\b/y
const TAKES_ARGUMENT = ['each', 'for', 'skipIf', 'runIf']
const ANYTHING = /(?:)/

function declarationsIn(source: string): Declaration[] {
  return [...source.matchAll(CALLEE)].flatMap(({ 0: callee, index }) => {
    let at = index + callee.length
    let isSuite = callee === 'describe' || callee === 'suite'
    let table: string | undefined
    for (let step = matchAt(MODIFIER, source, at); step; step = matchAt(MODIFIER, source, at)) {
      const [text, modifier = ''] = step
      at += text.length
      isSuite ||= modifier === 'describe' || modifier === 'suite'
      if (!TAKES_ARGUMENT.includes(modifier)) continue
      const argument = argumentAt(source, at)
      if (argument === undefined) return { isSuite, pattern: ANYTHING, fixed: false }
      at += argument.length
      if (modifier === 'each' || modifier === 'for') table = argument
    }
    const open = matchAt(/(?:<[^()]*>)?\(\s*(?=[^\s)])/y, source, at)
    return open ? { isSuite, ...titleAt(source, at + open[0].length, table) } : []
  })
}

function matchAt(sticky: RegExp, text: string, at: number): RegExpExecArray | null {
  sticky.lastIndex = at
  return sticky.exec(text)
}

/** The bracketed argument, or the tagged template, that starts here. */
function argumentAt(source: string, start: number): string | undefined {
  if (source[start] === '`') return matchAt(STRING, source, start)?.[0]
  const token = new RegExp(`${STRING.source}|//[^\\n]*|/\\*.*?\\*/|[()]`, 'gs')
  let depth = 0
  for (let found = matchAt(token, source, start); found; found = token.exec(source)) {
    if (found[0] === '(') depth++
    if (found[0] === ')' && --depth === 0) return source.slice(start, token.lastIndex)
  }
  return undefined
}

const INTERPOLATION = /\$\{.*\}/s
const CASE_VALUE = /%[sdifjoOc#$%]|\$[$\p{ID_Continue}.]+/u
/** An escape stands for one character or two. Which ones is not worth working out. */
const ESCAPE = /\\(?:u\{\w+\}|u\w{4}|x\w\w|.)/s

function titleAt(source: string, at: number, table: string | undefined): Omit<Declaration, 'isSuite'> {
  const literal = matchAt(STRING, source, at)?.[0]
  if (!literal || !matchAt(/\s*[,)]/y, source, at + literal.length)) return { pattern: ANYTHING, fixed: false }
  const text = literal.slice(1, -1)
  const isComputed = literal.startsWith('`') && INTERPOLATION.test(text)
  const parts = (isComputed ? text.split(INTERPOLATION) : [text]).flatMap((part) =>
    table ? part.split(CASE_VALUE) : part,
  )
  const quoted = (part: string) =>
    part
      .split(ESCAPE)
      .map((plain) => plain.replace(/[^\w\s]/g, '\\$&'))
      .join('.{0,2}')
  const pattern = new RegExp(`^${parts.map(quoted).join('.*')}$`, 's')
  return { pattern, fixed: !isComputed && (table === undefined || isWrittenOut(table)) }
}

/** A table of literals has the same cases everywhere. */
function isWrittenOut(table: string): boolean {
  const withoutValues = table.replace(STRINGS, (text) => (text.includes('${') ? '?' : ''))
  return /^[\s()[\]{},:]*$/.test(
    withoutValues.replace(/\w+\s*:|-?\b\d[\d_.]*|\b(?:true|false|null|undefined|as const)\b/g, ''),
  )
}
