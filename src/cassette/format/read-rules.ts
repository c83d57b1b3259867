import { messageOf } from '../../core/errors.ts'
import { excerpt } from '../../core/text/printable.ts'
import { NAME } from '../../values/placeholders.ts'
import { type LearntRule, parsePattern, partsOfLearnt, type Rules } from '../../values/rules.ts'
import { checkKeys } from './keys.ts'
import type { MappingReader } from './mapping-reader.ts'

export function readRules(reader: MappingReader): Rules {
  checkKeys(reader, 'rules')
  return {
    ...(reader.has('masks') && { masks: byName(reader.mapping('masks'), readPatterns) }),
    ...(reader.has('variables') && { variables: byName(reader.mapping('variables'), readPatterns) }),
    ...(reader.has('learnt') && { learnt: byName(reader.mapping('learnt'), readLearnt) }),
    ...(reader.has('ignore') && { ignore: reader.textList('ignore') }),
    ...(reader.has('side_traffic') && { sideTraffic: reader.textList('side_traffic') }),
  }
}

function byName<T>(rules: MappingReader, read: (rules: MappingReader, name: string) => T): Record<string, T> {
  const unfit = rules.keys().find((name) => !NAME.test(name))
  if (unfit !== undefined) throw rules.invalid('a name must be made of letters, digits, "_", "." and "-".', unfit)
  return Object.fromEntries(rules.keys().map((name) => [name, read(rules, name)]))
}

function readPatterns(rules: MappingReader, name: string): string[] {
  const patterns = rules.textList(name)
  for (const [i, pattern] of patterns.entries()) check(rules, name, i + 1, () => parsePattern(pattern))
  return patterns
}

function readLearnt(rules: MappingReader, name: string): LearntRule {
  const reader = rules.mapping(name)
  checkKeys(reader, 'learnt')
  const [pattern, key] = [reader.required('pattern', 'text'), reader.optional('key', 'text')]
  check(rules, name, 0, () => partsOfLearnt(pattern))
  return { pattern, ...(key !== undefined && { key }), ...(reader.optional('id', 'flag') && { id: true }) }
}

function check(rules: MappingReader, name: string, linesBelow: number, parse: () => unknown): void {
  try {
    parse()
  } catch (error) {
    throw rules.invalid(`a pattern of "${excerpt(name)}" cannot be read: ${messageOf(error)}.`, name, linesBelow)
  }
}
