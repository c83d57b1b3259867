// The keys that each mapping of a cassette may have. A key that the reader passed over would make an edit do nothing.
import { diffArrays } from 'diff/lib/diff/array.js'
import { excerpt } from '../../core/text/printable.ts'
import type { MappingReader } from './mapping-reader.ts'

interface Keys {
  known: string[]
  /** Groups of keys of which a mapping has at most one. */
  exclusive?: string[][]
  /** For a key, the one without which it means nothing. */
  needs?: Record<string, string>
}

const BODIES = ['text', 'base64', 'events']

const KEYS = {
  cassette: { known: ['respool', 'test', 'rules', 'variables', 'entries', 'shapes', 'shared', 'complete'] },
  rules: { known: ['masks', 'variables', 'learnt', 'ignore', 'side_traffic'] },
  learnt: { known: ['pattern', 'key', 'id'] },
  call: { known: ['call', 'at', 'waits', 'accepted', 'request', 'response'] },
  tool: {
    known: ['tool', 'at', 'waits', 'took', 'name', 'args', 'without_options', 'result', 'error', 'unfinished'],
    exclusive: [['result', 'error']],
  },
  request: {
    known: ['method', 'socket', 'url', 'headers', 'body', 'text', 'base64', 'continues', 'changes', 'append'],
    exclusive: [['body', 'text', 'base64', 'continues']],
    needs: { changes: 'continues', append: 'continues' },
  },
  response: {
    known: [
      'status',
      'status_text',
      'type',
      'headers',
      ...BODIES,
      'delay',
      'shapes',
      'framing',
      'checksum',
      'end',
      'end_delay',
      'unread',
    ],
    exclusive: [BODIES, ['events', 'delay']],
    needs: { shapes: 'events', framing: 'events', checksum: 'events' },
  },
} satisfies Record<string, Keys>

export function checkKeys(reader: MappingReader, mapping: keyof typeof KEYS): void {
  const { known, exclusive = [], needs = {} }: Keys = KEYS[mapping]
  for (const key of reader.keys()) {
    if (!known.includes(key)) throw unknownKey(reader, key, known)
  }
  for (const [key, needed] of Object.entries(needs)) {
    if (reader.has(key) && !reader.has(needed)) throw reader.invalid(`"${key}" means nothing without "${needed}".`, key)
  }
  for (const group of exclusive) {
    const [first, second] = group.filter((key) => reader.has(key))
    if (second) throw reader.invalid(`"${first}" and "${second}" cannot both be given. Delete one.`, second)
  }
}

/** Format 1 ignores unknown keys. Only one that was surely meant as a part of the reply is refused: `txt`, `body`, `hedaers`. */
export function checkReplyOfFormat1(reader: MappingReader): void {
  const known = KEYS.response.known.filter((key) => key !== 'checksum' && key !== 'unread')
  const hasBody = BODIES.some((key) => reader.has(key))
  for (const key of reader.keys().filter((it) => !known.includes(it))) {
    const meant = /^(?:body|json|data|content)$/.test(key) ? 'text' : nearest(key, known)
    if (meant && !(BODIES.includes(meant) ? hasBody : reader.has(meant))) throw unknownKey(reader, key, known)
  }
}

function unknownKey(reader: MappingReader, key: string, known: string[]): Error {
  const near = nearest(key, known)
  const hint = near ? `Did you mean "${near}"?` : `The keys here are: ${known.join(', ')}.`
  return reader.invalid(`the key "${excerpt(key, 40)}" is unknown. ${hint}`, key)
}

/** The known key that is at most two letters added or dropped away. */
function nearest(key: string, known: string[]): string | undefined {
  const within = (maxEditLength: number) =>
    known.find((name) => diffArrays([...key.toLowerCase()], [...name], { maxEditLength }))
  return within(1) ?? within(2)
}
