// Go's httprr writes no JSON or YAML. After a first line, each record is two byte counts and two HTTP messages:
//
//   httprr trace v1
//   45 21
//   GET https://example.com/ HTTP/1.1␍␊ … ␍␊HTTP/2.0 200 OK␍␊␍␊hi
//
// The file is handled as Latin-1 text, in which a character is a byte.
import { RESTORE } from '../../cassette/format/yaml/syntax.ts'
import { invalidFile } from '../../core/errors.ts'
import { lineAt, rejectConflict } from '../../core/files.ts'
import { LIMITS, TOO_MANY_TOKENS } from '../../core/limits.ts'
import { BadEntry, type Format, type HeaderList, headerList, headerValue, type ParsedFile } from '../format.ts'

class Trace {
  readonly records: { request: string; response: string; offset: number }[] = []
}

export const httprr: Format = {
  name: 'httprr',
  entries: (root) => (root instanceof Trace ? root.records : undefined),
  read(entry) {
    const request = messageOf(String(entry.request))
    const response = messageOf(String(entry.response))
    const [method, target = ''] = request.firstLine
    return {
      method,
      // Early versions left the scheme out.
      url: target.startsWith('/') ? `https://${headerValue(request.headers, 'host')}${target}` : target,
      requestHeaders: request.headers,
      requestBody: request.body,
      status: response.firstLine[1],
      responseHeaders: response.headers,
      responseBody: response.body,
    }
  },
}

const FIRST_LINE = /^(?:\xef\xbb\xbf)?httprr trace v1(\r?)(?:\n|$)/
const COUNTS = /\s*(\d+) (\d+)\r?\n/y
const RESPONSE = /HTTP\/\d/y
const RECORD_OR_END = /\s*(?:\d+ \d+\r?\n[A-Z]|$)/y
const END = /\s*$/y
const END_OF_HEAD = /\r?\n\r?\n/g

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at
  return pattern.exec(text)
}

/** The records of a trace, or `undefined` if the bytes are none. */
export function parseTrace(bytes: Buffer, path: string): ParsedFile | undefined {
  const first = FIRST_LINE.exec(bytes.toString('latin1', 0, 32))
  if (!first) return undefined
  const text = bytes.toString('latin1')
  const trace = new Trace()
  const isCrlf = first[1] !== ''
  for (let at = first[0].length; !matchAt(END, text, at); ) {
    if (trace.records.length * 10 > LIMITS.tokens) throw invalidFile(path, TOO_MANY_TOKENS, lineAt(text, at))
    const counts = matchAt(COUNTS, text, at)
    const request = counts && counted(text, at + counts[0].length, Number(counts[1]), RESPONSE, isCrlf)
    const response = request && counted(text, request.end, Number(counts[2]), RECORD_OR_END, isCrlf)
    if (!response) {
      rejectConflict(text, path)
      const problem = `record ${trace.records.length + 1} of this httprr file does not have the length that it states.`
      throw invalidFile(path, `${problem} ${RESTORE}`, lineAt(text, at))
    }
    trace.records.push({ request: request.message, response: response.message, offset: at })
    at = response.end
  }
  return { root: trace, lineOf: ({ offset }) => (typeof offset === 'number' ? lineAt(text, offset) : undefined) }
}

/**
 * The message at `start` as it was when it had `length` bytes, and where it now ends. Git and editors change line ends,
 * which the counts do not follow. A head had CRLF and a body may have had either, so the right reading is the one after
 * which `next` comes.
 */
function counted(text: string, start: number, length: number, next: RegExp, isCrlf: boolean) {
  const fits = ({ message, end }: { message: string; end: number }) =>
    message.length === length && matchAt(next, text, end)
  const asItIs = { message: text.slice(start, start + length), end: start + length }
  if (!isCrlf && fits(asItIs)) return asItIs

  const gap = matchAt(END_OF_HEAD, text, start)
  if (!gap) return undefined
  const bodyStart = gap.index + gap[0].length
  const head = text.slice(start, bodyStart).replace(/\r?\n/g, '\r\n')
  const wasConverted = isCrlf || !gap[0].includes('\r')
  const readings = (wasConverted ? ['\n', '\r\n'] : []).map((lineEnd) => {
    let [message, end] = [head, bodyStart]
    for (const [piece] of text.slice(bodyStart, bodyStart + 2 * length).matchAll(/\r?\n|[^\r\n]+|\r/g)) {
      if (message.length >= length) break
      const isBreak = piece.endsWith('\n')
      const kept = isBreak ? lineEnd : piece.slice(0, length - message.length)
      message += kept
      end += isBreak ? piece.length : kept.length
    }
    return { message, end }
  })
  return [...readings, asItIs].find(fits)
}

/** The body is all that follows the head: a scrubber may have changed it and left `Content-Length` as it was. */
function messageOf(message: string): { firstLine: string[]; headers: HeaderList; body: Buffer } {
  const gap = matchAt(END_OF_HEAD, message, 0)
  if (!gap) throw new BadEntry('has an HTTP message whose headers do not end')
  const [firstLine = '', ...lines] = message.slice(0, gap.index).split(/\r?\n/)
  const headers = headerList(lines.map((line) => [line.split(':', 1)[0], line.slice(line.indexOf(':') + 1)]))
  const body = message.slice(gap.index + gap[0].length)
  const isChunked = /chunked/i.test(headerValue(headers, 'transfer-encoding')) && body !== ''
  return { firstLine: firstLine.split(' '), headers, body: Buffer.from(isChunked ? joinChunks(body) : body, 'latin1') }
}

const CHUNK_SIZE = /(?:^|\r?\n)([\da-f]+)[^\r\n]*\r?\n/iy

function joinChunks(body: string): string {
  let joined = ''
  for (let at = 0; ; ) {
    const [line, digits = ''] = matchAt(CHUNK_SIZE, body, at) ?? []
    if (!line) throw new BadEntry('has a chunked body whose sizes do not add up')
    const size = Number.parseInt(digits, 16)
    if (size === 0) return joined
    at += line.length + size
    joined += body.slice(at - size, at)
  }
}
