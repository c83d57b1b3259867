// A test that the runner does not list today may still exist: under an `if`, or in a table that comes from the
// environment or a data file. So `prune` asks whether the source could still give a cassette's titles. With
//
//   if (process.env.FULL) scenario('big repo')
//   test.each(models)('answers with %s', …)
//
// "big repo" stays because it is a string in the source, and "answers with opus" because `models` could hold anything.
// "small repo" is gone. The source is the test file and the modules of the project that it imports, at any depth.

import { isObject } from '../../../core/json/values.ts'
import { escapeRegExp } from '../../../core/text/escape-regexp.ts'
import { shownPath } from '../../../core/text/printable.ts'
import type { TestTree } from '../../../runner/cassette-names.ts'

/** An ESTree node. */
export interface SyntaxNode {
  type: string
  // biome-ignore lint/suspicious/noExplicitAny: the members depend on the type, and the parser is the project's own.
  [member: string]: any
}

export interface SourceModule {
  path: string
  /** The file as it is written, with its comments. */
  text: string
  /** Its syntax once it is compiled to JavaScript, if it can be. */
  program: SyntaxNode | undefined
}

type Kind = 'test' | 'suite'

/** A place that may declare tests or suites whose titles are not written out. */
interface ComputedTitle {
  path: string
  /** `undefined` when it could be either. */
  kind: Kind | undefined
  fits(title: string): boolean
}

/** Why a test file may still declare a test with these titles, or `undefined` if it cannot. */
type TitleCheck = (titles: string[]) => string | undefined

/**
 * `modules` are the source of one test file, and `listed` is what the runner found in it today.
 * With `mayNest`, a test may stand where a suite does.
 */
export function titleCheckFor(modules: SourceModule[], listed: TestTree, mayNest = false): TitleCheck {
  const declarers = declarersIn(modules)
  const computed = modules.flatMap((module) => computedTitlesIn(module, declarers))
  const searches = modules.map((module) => ({ path: module.path, holds: stringSearch(module) }))
  const evidenceFor = (title: string, kind: Kind) => {
    const holder = searches.find(({ holds }) => holds(title))
    if (holder) return `${shownPath(holder.path)} still holds this title, perhaps under a condition`
    const maker = computed.find((it) => (mayNest || (it.kind ?? kind) === kind) && it.fits(title))
    return maker && `${shownPath(maker.path)} computes its titles, and may give this one elsewhere`
  }
  const present = descendants(listed)
  const listedTitles = new Set(present.map(({ name }) => name))
  if (present.some(({ name, tasks }) => !evidenceFor(name, tasks ? 'suite' : 'test'))) {
    return () => `${shownPath(listed.name)} has tests whose titles are not in its source, and this may be one`
  }
  return (titles) => {
    const reasons = titles.map((title, i) => evidenceFor(title, i < titles.length - 1 ? 'suite' : 'test'))
    // The reason to give is that of the first title which is not listed, or else of the test's own.
    const unlisted = titles.findIndex((title) => !listedTitles.has(title))
    return reasons.includes(undefined) ? undefined : reasons.at(unlisted)
  }
}

const descendants = ({ tasks = [] }: TestTree): TestTree[] => tasks.flatMap((task) => [task, ...descendants(task)])

/** The syntax has strings with their escapes resolved, and the text has those of a test that is commented out. */
function stringSearch({ text, program }: SourceModule): (title: string) => boolean {
  if (!program) return (title) => text.includes(title)
  // node:test joins the titles of suites with " > ", so one that has this is listed in parts.
  const strings = new Set(
    nodesIn(program)
      .map(stringOf)
      .flatMap((it) => (it === undefined ? [] : [it, ...it.split(' > ')])),
  )
  return (title) => strings.has(title) || ["'", '"', '`'].some((quote) => text.includes(quote + title + quote))
}

/**
 * The functions that declare a test or a suite, by name. `position` is that of the title among their arguments, and
 * a helper has the `call` that it passes the title to.
 */
type Declarers = Map<string, { kind: Kind; position: number; call?: SyntaxNode }>

/** The runner's own functions, what is made from them (`slow = test.extend(…)`), and helpers that pass a title on. */
function declarersIn(modules: SourceModule[]): Declarers {
  const declarers: Declarers = new Map()
  for (const name of ['test', 'it', 'xtest', 'xit', 'fit']) declarers.set(name, { kind: 'test', position: 0 })
  for (const name of ['describe', 'suite', 'xdescribe', 'fdescribe'])
    declarers.set(name, { kind: 'suite', position: 0 })
  const definitions = modules.flatMap(({ program }) => definitionsIn(program))
  for (let known = 0; known < declarers.size; ) {
    known = declarers.size
    for (const { name, value } of definitions) {
      const declarer = declarers.get(name) ?? declarerOf(value, declarers) ?? titlePassedOn(value, declarers)
      if (declarer) declarers.set(name, declarer)
    }
  }
  return declarers
}

/** Each `function name() {}` and `const name = value`. */
function definitionsIn(program: SyntaxNode | undefined): { name: string; value: SyntaxNode }[] {
  return nodesIn(program).flatMap((node) => {
    const value = node.type === 'FunctionDeclaration' ? node : node.type === 'VariableDeclarator' && node.init
    return value && node.id?.name ? { name: node.id.name, value } : []
  })
}

function declarerOf(callee: SyntaxNode, declarers: Declarers) {
  const [root = '', ...members] = namesAlong(callee)
  const declarer = declarers.get(root)
  const isSuite = members.includes('describe') || members.includes('suite')
  return declarer && isSuite ? declarers.get('suite') : declarer
}

/** For `(title) => test(title, …)`: the call that takes the title, and which parameter it is. */
function titlePassedOn(helper: SyntaxNode, declarers: Declarers) {
  if (!helper.params) return undefined
  for (const call of nodesIn(helper.body)) {
    const { kind, title } = declarationAt(call, declarers) ?? {}
    const position = helper.params.findIndex(({ name }: SyntaxNode) => name !== undefined && name === title?.name)
    if (kind && position >= 0 && !tableOf(call.callee)) return { kind, position, call }
  }
  return undefined
}

const isCall = (node: SyntaxNode) => node.type === 'CallExpression'

const MODIFIERS = [
  'concurrent',
  'sequential',
  'shuffle',
  'skip',
  'only',
  'todo',
  'fails',
  'failing',
  'expectFailure',
  'describe',
  'suite',
]

/** `test.skip(title)` and `test.each(table)(title)` declare something. `test.each(table)` and `test.extend({})` do not. */
function declarationAt(call: SyntaxNode, declarers: Declarers): { kind: Kind; title: SyntaxNode } | undefined {
  if (!isCall(call)) return undefined
  const [, ...members] = namesAlong(call.callee)
  const isMethod = call.callee.type === 'MemberExpression' && members.length > 0
  // A subtest, `t.test(title, fn)`. A regular expression's `test` has one argument.
  const isOnContext = isMethod && call.callee.object.type === 'Identifier'
  if (isOnContext && members.at(-1) === 'test' && call.arguments[1]) return { kind: 'test', title: call.arguments[0] }
  if (isMethod && !MODIFIERS.includes(members.at(-1) ?? '')) return undefined
  const declarer = declarerOf(call.callee, declarers)
  const title = declarer && call.arguments[declarer.position]
  return title && { kind: declarer?.kind, title }
}

/** `test.skipIf(x).each` gives test, skipIf and each. Vite compiles an imported `test` to `(0, __vite_import__.test)`. */
function namesAlong(node: SyntaxNode): string[] {
  if (node.type === 'Identifier') return node.name.startsWith('__vi') ? [] : [node.name]
  if (node.type === 'MemberExpression') return [...namesAlong(node.object), node.property.name ?? '']
  const inner = node.type === 'SequenceExpression' ? node.expressions.at(-1) : (node.callee ?? node.tag)
  return inner ? namesAlong(inner) : ['']
}

function computedTitlesIn({ path, program }: SourceModule, declarers: Declarers): ComputedTitle[] {
  // The titles of these calls are looked for where their helper is called.
  const passedOn = new Set(definitionsIn(program).map(({ value }) => titlePassedOn(value, declarers)?.call))
  return nodesIn(program).flatMap((call) => {
    if (!isCall(call) || passedOn.has(call)) return []
    // `names.forEach(scenario)` may give a helper any title.
    const helper = (call.arguments as SyntaxNode[]).map((it) => declarerOf(it, declarers)).find((it) => it?.call)
    if (helper && !call.arguments.some(isCall)) return { path, kind: helper.kind, fits: () => true }
    const { kind, title = call.arguments[0] } = declarationAt(call, declarers) ?? {}
    if (!title) return []
    const table = tableOf(call.callee)
    const parts = table ? fixedParts(title).flatMap((part) => part.split(TABLE_VALUE)) : fixedParts(title)
    // A call that we do not know as a declaration counts if its template has a word, as `on ${platform}` has.
    if (parts.length === 1 || (!kind && !table && !/\p{L}{2}/u.test(parts.join(' ')))) return []
    const format = stringOf(title)
    const fits = (it: string) =>
      fitsParts(it, parts) && (!table || format === undefined || couldFill(it, format, table))
    return { path, kind, fits }
  })
}

/** The cases of `test.each(cases)` or `test.for(cases)`. */
function tableOf(callee: SyntaxNode): SyntaxNode | undefined {
  const isTable = ['each', 'for'].includes(namesAlong(callee).at(-1) ?? '')
  return isTable ? (callee.arguments?.[0] ?? callee.quasi) : undefined
}

/** Where a title takes a value from its table: `%s`, `$name`. */
const TABLE_VALUE = /%[a-zA-Z#$%]|\$[$\p{ID_Continue}.]+/u

/** The texts of a title, with anything between them: `on ${platform}!` gives "on " and "!". */
function fixedParts(node: SyntaxNode): string[] {
  if (node.type === 'Literal') return [String(node.value)]
  if (node.type === 'TemplateLiteral') return node.quasis.map(({ value }: SyntaxNode) => value.cooked ?? value.raw)
  if (node.type !== 'BinaryExpression' || node.operator !== '+') return ['', '']
  const [left, [first, ...rest]] = [fixedParts(node.left), fixedParts(node.right)]
  return [...left.slice(0, -1), `${left.at(-1)}${first}`, ...rest]
}

function stringOf(node: SyntaxNode): string | undefined {
  if (!['Literal', 'TemplateLiteral', 'BinaryExpression'].includes(node.type)) return undefined
  const parts = fixedParts(node)
  return parts.length === 1 ? parts[0] : undefined
}

function fitsParts(title: string, parts: string[]): boolean {
  const quoted = parts.map(escapeRegExp)
  return new RegExp(`^${quoted.join('.*')}$`, 's').test(title)
}

const WRITTEN_OUT = ['ArrayExpression', 'ObjectExpression', 'Property', 'Literal', 'UnaryExpression']
/** The words that formatting adds, as in `[object Object]`. */
const FORMATTED = ['Array', 'Object', 'object', 'NaN', 'undefined']

/** A table of literals is the same everywhere, so it can only give titles that are made of its own words. */
function couldFill(title: string, format: string, table: SyntaxNode): boolean {
  const nodes = nodesIn(table)
  const keys = nodes.flatMap((node) => (node.type === 'Property' && !node.computed && !node.shorthand ? node.key : []))
  if (!nodes.every((node) => WRITTEN_OUT.includes(node.type) || keys.includes(node))) return true
  const values = nodes.map((node) => (node.type === 'Literal' ? `${node.value} ${node.raw}` : (node.name ?? '')))
  const known = `${format} ${values.join(' ')}`
  const isCounted = /#|%\$/.test(format)
  return (title.match(isCounted ? /\p{L}+/gu : /\p{L}+|\d+/gu) ?? []).every(
    (word) => known.includes(word) || FORMATTED.includes(word),
  )
}

/** A node and all those below it. */
export function nodesIn(root: SyntaxNode | undefined): SyntaxNode[] {
  const nodes = root ? [root] : []
  for (const node of nodes) {
    for (const child of Object.values(node).flat()) if (isObject(child) && child.type) nodes.push(child as SyntaxNode)
  }
  return nodes
}
