import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { goldenPath, readGolden, writeGolden } from '../../../src/report/golden.ts'
import { formatReport, parseReport } from '../../../src/report/schema/parse-report.ts'
import { zeroUsage } from '../../../src/report/schema/usage.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { call, report, usage } from '../sample-report.ts'

const oldest = {
  schema_version: 1,
  status: 'completed',
  provider: 'gemini',
  turns: 0,
  tool_calls: [],
  usage: usage(1, 2),
}
const text = formatReport(report())

test('fills in what an older Report lacks', () => {
  expect(parseReport(JSON.stringify(oldest))).toStrictEqual({
    schema_version: 1,
    status: 'completed',
    harness: 'respool',
    api_schema: 'gemini',
    final_message: null,
    structured_output: null,
    turns: 0,
    tool_calls: [],
    usage: { ...zeroUsage(), ...usage(1, 2) },
    context_usage: zeroUsage(),
    session_id: '',
    error: null,
  })
})

test('unknown keys, kinds and statuses survive a rewrite, at every level', () => {
  const odd = {
    status: 'paused',
    cost: 1,
    usage: usage(1, 2, { audio: 3 }),
    tool_calls: [{ ...call('f'), kind: 'web', ms: 4 }],
  }
  const source = JSON.stringify({ ...oldest, ...odd }).replace('{', '{"__proto__":{"x":1},"big":12345678901234567890,')
  const rewritten = formatReport(parseReport(source))
  expect(JSON.parse(rewritten)).toMatchObject(odd)
  expect(rewritten).toMatch(/"__proto__".*12345678901234567890/s)
  expect(formatReport(parseReport(rewritten))).toBe(rewritten)
})

test('writes keys in order, leaving out only an unset stop_reason and denial_reason', () => {
  expect(formatReport(Object.fromEntries(Object.entries(report()).reverse()))).toBe(text)
  const unset = formatReport(report({ stop_reason: null, tool_calls: [{ ...call('f'), denial_reason: null }] }))
  expect(unset).not.toMatch(/stop_reason|denial_reason/)
  expect(unset).toContain('"error": null')
})

test('reads a BOM and CRLF, and a ttft_ms of 0 as null', () => {
  expect(parseReport(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(report())
  expect(parseReport(text.replace('"ttft_ms": 12', '"ttft_ms": 0')).turn_details[0].ttft_ms).toBeNull()
})

test.each([
  [' \n', 'g.json: the file is empty'],
  [text.slice(0, 60), 'g.json:4: the JSON stops short'],
  [text.replace('  "harness"', '<<<<<<< HEAD\n  "harness"'), 'g.json:4: unresolved merge conflict'],
  [text.replace('"Done."', 'oops'), 'g.json:6: this is not JSON, at "oops'],
  ['respool: 1\n', 'g.json:1: this is not JSON'],
  ['{"name":"x"}', 'g.json: this is not a Report'],
  ['[]', 'g.json: this is not a Report'],
  ['{"schema_version":1}', '"status" must be a string'],
  [text.replace(': 1,', ': 2,'), 'g.json:2: schema_version 2 is not supported'],
  [
    text.replace('"ok": true', '"ok": "yes"'),
    'g.json:17: this is not a valid Report: "tool_calls[0].ok" must be true or false',
  ],
  [JSON.stringify({ ...oldest, tool_calls: [null] }), '"tool_calls[0]" must be an object'],
  [`{"schema_version":1,"x":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'nested deeper than'],
])('refuses bad input %#', (source, message) => {
  const error = expect.objectContaining({ code: 'invalid-file', message: expect.stringContaining(message) })
  expect(() => parseReport(source, 'g.json')).toThrow(error)
})

describe('goldens', () => {
  test('lie beside their cassette', () => {
    expect(['a/b.c.yaml', 'b.yml', 'b'].map(goldenPath)).toEqual([
      'a/b.c.report.json',
      'b.report.json',
      'b.report.json',
    ])
  })

  test('are written once, and an equal file is left as it is', () => {
    const path = join(tempDir(), 'new/a.report.json')
    expect(readGolden(path)).toBeUndefined()
    expect(writeGolden(path, report())).toBe('written')
    expect(readGolden(path)).toEqual(report())
    const reformatted = `${JSON.stringify(report())}\r\n`
    writeFileSync(path, reformatted)
    expect(writeGolden(path, report())).toBeUndefined()
    expect(readFileSync(path, 'utf8')).toBe(reformatted)
    expect(writeGolden(path, report({ turns: 3 }))).toBe('updated')
  })

  test('that are damaged fail to read, and can be written again', () => {
    const path = join(tempDir(), 'a.report.json')
    writeFileSync(path, '{')
    expect(() => readGolden(path)).toThrow(`${path}:1`)
    writeGolden(path, report())
    expect(readFileSync(path, 'utf8')).toBe(text)
  })
})
