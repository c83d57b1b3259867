import type { Json } from '../core/json.ts'
import { excerpt } from '../core/printable.ts'
import type { ToolSpec } from '../wire/request.ts'
import { type Difference, dotted } from './comparison.ts'
import type { Matcher } from './matcher.ts'

const difference = (headline: string, recorded: Json | undefined, live: Json | undefined): Difference => ({
  section: 'tools',
  headline,
  recorded,
  live,
})

export function toolDifferences(recorded: ToolSpec[], live: ToolSpec[], matcher: Matcher): Difference[] {
  const names = (tools: ToolSpec[]) => tools.map((tool) => tool.name)
  const found = [...new Set([...names(recorded), ...names(live)])].flatMap((name) => {
    const [before, after] = [recorded, live].map((tools) => tools.find((tool) => tool.name === name))
    if (before && after) return changesOf(before, after, matcher)
    const [old, fresh] = [before, after].map((tool) => tool && `${name}: ${tool.description}`)
    return [difference(`The tool ${excerpt(name)} was ${before ? 'removed' : 'added'}`, old, fresh)]
  })
  const [before, after] = [recorded, live].map((tools) => names(tools).join(', '))
  return found.length > 0 || before === after ? found : [difference('The tools come in another order', before, after)]
}

function changesOf(before: ToolSpec, after: ToolSpec, matcher: Matcher): Difference[] {
  const tool = `the tool ${excerpt(before.name)}`
  const changes = matcher.same(before.description, after.description)
    ? []
    : [difference(`The description of ${tool} changed`, before.description, after.description)]
  const unequal = matcher.firstUnequal(before.parameters, after.parameters)
  if (!unequal) return changes
  const { path, recorded, live } = unequal
  const headline = `The schema of ${tool} changed${path.length > 0 ? ` at ${dotted(path)}` : ''}`
  const labelled = (side: Json | undefined) =>
    side === undefined ? side : `${path.at(-1) ?? 'schema'}: ${JSON.stringify(side)}`
  return [...changes, { ...difference(headline, labelled(recorded), labelled(live)), landmark: before.name }]
}
