// Changes the `test` of a cassette in its text, so that comments, line ends and any other formatting stay as they are.
import { isMap, isScalar, isSeq, parseDocument } from 'yaml'
import { invalidFile } from '../../core/errors.ts'
import { firstDifference } from '../file.ts'
import { decodeCassette } from './decode.ts'
import { writeYaml } from './yaml/write.ts'

/** Throws unless the new text reads as the old one with this `test`. `path` is for errors. */
export function withTest(text: string, test: string[], path: string): string {
  const { contents } = parseDocument(text, { schema: 'failsafe', uniqueKeys: false })
  const list = isMap(contents) && contents.items.find(({ key }) => isScalar(key) && key.value === 'test')?.value
  if (!isSeq(list) || !list.range) throw invalidFile(path, 'this cassette names no test.')

  const [start] = list.range
  const end = list.flow ? list.range[1] : (list.items.at(-1)?.range[1] ?? start)
  const margin = ' '.repeat(start - text.lastIndexOf('\n', start) - 1)
  const items = writeYaml({ test }, Infinity).split('\n').slice(1, -1)
  const written = list.flow ? JSON.stringify(test) : items.join(`${text.includes('\r\n') ? '\r\n' : '\n'}${margin}`)
  const edited = text.slice(0, start) + written + text.slice(text.slice(0, end).trimEnd().length)

  const read = (it: string) => decodeCassette(it.replace(/^\uFEFF/, ''), path)
  if (firstDifference({ ...read(text), test }, read(edited)) === undefined) return edited
  throw invalidFile(path, 'its "test" cannot be changed by itself. Move this cassette by hand.')
}
