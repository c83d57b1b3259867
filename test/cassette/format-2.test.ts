import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { diffLines } from 'diff'
import { describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { checkedText, claimedFormat, firstDifference } from '../../src/cassette/file.ts'
import { decodeCassette } from '../../src/cassette/format/decode.ts'
import { ContentNames } from '../../src/cassette/format/names.ts'
import { exchangesOf } from '../../src/cassette/log.ts'
import { wireNamed } from '../../src/wire/registry.ts'
import { completionOf } from '../../src/wire/reply/read-reply.ts'
import { encodeReply } from '../../src/wire/scripted/replies.ts'
import { respool } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'

const SAMPLE = readFileSync(join(import.meta.dirname, 'fixtures/format-2.yaml'), 'utf8')
const PATHS = { 'openai-chat': 'chat/completions', 'openai-responses': 'responses', anthropic: 'messages' }

const read = (text) => decodeCassette(text, 'run.yaml')
const write = (entries) => checkedText('run.yaml', { entries, variables: {} })
const bodyOf = ({ response }) => Buffer.concat(response.frames).toString()
const lineOf = (text, part) => text.slice(0, text.indexOf(part)).split('\n').length

function call(wire, prompt, reply) {
  const options = { stream: true, seed: prompt, split: (text) => text.split(/(?= )/) }
  return {
    request: { method: 'POST', url: `https://models.example/v1/${PATHS[wire]}`, json: { prompt } },
    response: { ...encodeReply(wireNamed(wire), reply, options), delays: null, end: 'complete' },
  }
}

describe('the sample', () => {
  test('reads as it always has', () => {
    const { rules, variables, entries } = read(SAMPLE)
    expect(rules).toEqual({
      masks: { duration: ['/\\d+ms/i', '/\\d+ seconds/'] },
      ignore: ['metadata.trace', '?nonce'],
    })
    expect(variables).toEqual({ 'secret.API_KEY': 'any text' })
    const [first, tool, second] = entries
    expect(first.waits).toEqual([
      { frame: 1, entry: tool.id, until: 'began' },
      { entry: second.id, until: 'ended' },
    ])
    expect(tool).toMatchObject({ at: 31, took: 5, name: 'clock', result: 'noon' })
    const exchanges = exchangesOf({ entries })
    const beta = { 'anthropic-beta': 'files' }
    expect(exchanges.map(({ request }) => request.headers)).toEqual([beta, beta, {}, undefined])
    expect(exchanges.map(({ response }) => response.unread)).toEqual([undefined, true, undefined, undefined])
    const deltas = ['"One"', '" two"', 'null'].map((it) => `{"id":"c-1","choices":[{"delta":{"content":${it}}}]}`)
    const events = ['{"id":"c-1","echo":{"instructions":"Said in every reply."}}', ...deltas, '[DONE]']
    expect(bodyOf(first)).toBe(events.map((data) => `data: ${data}\n\n`).join(''))
    expect(first.response.delays).toEqual([30, 2, 3, 4, 0])
    expect(bodyOf(second)).toBe('data: 1\n\ndata: 2\n\n')
  })

  test.for(
    Object.entries({
      'a BOM and CRLF': `\ufeff${SAMPLE.replaceAll('\n', '\r\n')}`,
      'sorted keys and other indentation': stringify(parse(SAMPLE), { sortMapEntries: true, indent: 4 }),
      'flow style': stringify(parse(SAMPLE), { collectionStyle: 'flow' }),
      'a new save': checkedText('run.yaml', read(SAMPLE)),
    }),
  )('reads the same after %s', ([, text]) => expect(firstDifference(read(SAMPLE), read(text))).toBeUndefined())

  test('is known for a cassette without its version', () => {
    expect(claimedFormat(SAMPLE.replace('respool: 2', ''))).toBe(2)
  })
})

describe('saving', () => {
  test('drops a wait for an entry that is gone, and does not repeat headers', () => {
    const text = write(read(SAMPLE).entries.filter(({ name }) => name !== 'clock'))
    expect(parse(text).entries[0].waits).toBe('end after call 7 ended\n')
    const request = { ...read(SAMPLE).entries[0].request, json: { prompt: 'Hello. '.repeat(20) } }
    const twice = write([1, 2].map(() => ({ ...call('anthropic', 'a', 'b'), request })))
    expect(parse(twice).entries[1].request).toEqual({ continues: 1 })
  })

  test.for([
    ['a member that the format does not store', { name: 't', args: [], later: 1 }],
    ["a tool's value that is no JSON", { name: 't', args: [Number.NaN] }],
  ])('refuses %s', ([, entry]) => expect(() => write([entry])).toThrow('entry 1 would not read back exactly'))

  test.for(Object.keys(PATHS))('%s calls share their shapes, which hold none of their text', (wire) => {
    const replies = ['Good morning to you', 'Good night and sleep well', 'See you at noon']
    const shapesOf = (list) => parse(write(list.map((reply) => call(wire, reply, reply)))).shapes
    expect(shapesOf(replies)).toBe(shapesOf(replies.slice(0, 1)))
    expect(shapesOf(['Yes'])).not.toContain('Yes')
  })

  test('two texts never get one name', () => {
    const names = new ContentNames()
    const texts = Array.from({ length: 3000 }, (_, i) => `shape ${i * i}`)
    expect(new Set([...texts, ...texts].map((text) => names.nameOf(text, 'a'))).size).toBe(texts.length)
  })

  test.for(Object.keys(PATHS))('a new first %s call changes no line of the others', (wire) => {
    const long = (word) => ({ text: 'Done', toolCalls: [{ name: 'f', arguments: { word } }] })
    const tool = (text) => ({ name: 't', args: [text.repeat(100)], result: text.repeat(100) })
    const before = write([call(wire, 'a', 'One two three'), tool('old '), call(wire, 'b', 'Four five six')])
    const after = write([call(wire, 'c', long('x')), tool('new '), ...read(before).entries])
    expect(diffLines(before, after).filter(({ removed }) => removed)).toEqual([])
  })
})

describe('an edit is refused with its line', () => {
  test.for([
    ['" two"', 'two', 'a value here is no JSON'],
    ['" two"', '“two”', 'a value here is no JSON'],
    ['" two"', '"C:\\dir"', 'a value here is no JSON'],
    ['" two"', '"a\tb"', 'a value here is no JSON'],
    ['- 0 2', '- 0 02', 'a value here is no JSON'],
    ['"c-1"', 'c-1', 'a value here is no JSON'],
    ['3 " two"', '" two"', 'a row of "events" starts with a delay'],
    ['0 DONE-e5f6', '0 DONE-0000', '"shapes" has no line "DONE-0000"'],
    ['id = "c-1"', '1 opening-a1b2', 'this shape needs a line "id = …" above it'],
    ['content-c3d4 data', 'DONE-e5f6 data', 'there is already a line named "DONE-e5f6"'],
    ['¤@long-0a0b;', '¤@long-1;', '"shared" has no line "long-1"'],
    ['text: Fine', 'txet: Fine', 'the key "txet" is unknown. Did you mean "text"?'],
    ['text: Fine', 'body: Fine', 'the key "body" is unknown. The keys here are: status,'],
    ['headers: {}', 'header: {}', 'the key "header" is unknown. Did you mean "headers"?'],
    ['result: noon', 'results: noon', 'the key "results" is unknown. Did you mean "result"?'],
    ['at: 0', 'At: 0', 'the key "At" is unknown. Did you mean "at"?'],
    ['rules:', 'rule:', 'the key "rule" is unknown. Did you mean "rules"?'],
    ['unread: true', 'delay: 5', '"events" and "delay" cannot both be given'],
    ['body:', 'append:', '"append" means nothing without "continues"'],
    ['tool: 1', 'tol: 1', 'an entry needs "call" or "tool"'],
    ['call: 3', 'call: 7', 'there is already a call 7'],
    ['call 7 ended', 'call 9 ended', 'there is no call 9 to wait for'],
    ['call 7 ended', 'call 7 finished', 'a wait reads like'],
    ['/\\d+ seconds/', '/(seconds/', 'a pattern of "duration" cannot be read'],
  ])('%s to %s', ([old, fresh, message]) => {
    expect(() => read(SAMPLE.replace(old, fresh))).toThrow(`run.yaml:${lineOf(SAMPLE, old)}: ${message}`)
  })
})

describe('a Responses stream', () => {
  const reply = { text: 'Off by one', toolCalls: [{ name: 'fix', arguments: { by: 'a line' } }] }
  const exchange = call('openai-responses', 'a', reply)
  const text = write([exchange])
  const editedDelta = text.replace('" one"', '" two"')
  const said = (it) => completionOf(wireNamed('openai-responses'), read(it).entries[0].response).text

  test('is refused where an edited delta and the whole text part', () => {
    const problem = 'response.output_text.done has "Off by one" where the events before it have "Off by two"'
    const line = lineOf(text, '- output_text.done')
    expect(() => read(editedDelta)).toThrow(`run.yaml:${line}: this reply was edited, and now ${problem}`)
    expect(() => read(text.replace('" line', '" word'))).toThrow('response.function_call_arguments.done has')
  })

  test('is refused when only the final item was edited', () => {
    expect(() => read(text.replace(/(completed¶.*)¤\$text;/, '$1"Other"'))).toThrow('response.completed has "Other"')
  })

  test('is refused by verify and show alike', async () => {
    const path = join(tempDir(), 'run.yaml')
    writeFileSync(path, editedDelta)
    for (const command of ['verify', 'show']) {
      const { code, stdout, stderr } = await respool([command, path])
      expect([code, stdout + stderr]).toEqual([2, expect.stringContaining('this reply was edited')])
    }
  })

  test('takes the same edit in both places, or one without its checksum', () => {
    expect(said(editedDelta.replace('text = "Off by one"', 'text = "Off by two"'))).toBe('Off by two')
    expect(said(editedDelta.replace(/ +checksum: .*\n/, ''))).toBe('Off by one')
  })

  test('that came in disagreement is saved and read', () => {
    const frames = exchange.response.frames.map((it) =>
      Buffer.from(Buffer.from(it).toString().replace('" one"', '" two"')),
    )
    const odd = { ...exchange, response: { ...exchange.response, frames } }
    expect(bodyOf(read(write([odd])).entries[0])).toBe(bodyOf(odd))
  })
})
