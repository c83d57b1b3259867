import { mkdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sample, sampleProject } from '../support/respool.ts'

const [cassette, golden] = [sample('tools.yaml'), sample('tools.report.json')]
const conflicted = (text) => text.replace(/^(.*\n.*\n)/, '$1<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n')

const CASSETTES = {
  empty: ['', /: the cassette is empty/],
  truncated: [cassette.slice(0, cassette.indexOf('- call: 3')), /:\d+: the cassette is cut short/],
  headless: [cassette.slice(cassette.indexOf('- call: 3')), /:\d+: .*not valid YAML/],
  conflicted: [conflicted(cassette), /:3: unresolved merge conflict/],
  newer: [cassette.replace(/respool: \d/, 'respool: 3'), /: this cassette is in format 3.*Upgrade respool/],
  binary: [Buffer.from([0xff, 0xfe, 0, 1]), /: the file is not UTF-8/],
  pointer: ['version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1\n', /: this is not a respool cassette/],
}

const REPORTS = {
  empty: ['', /: the file is empty/],
  truncated: [golden.slice(0, 200), /:\d+: the JSON stops short/],
  conflicted: [conflicted(golden), /:3: unresolved merge conflict/],
  newer: [golden.replace('"schema_version": 1', '"schema_version": 2'), /:2: schema_version 2 is not supported/],
  unrelated: ['{ "name": "a-package" }', /: this is not a Report/],
  mistyped: [golden.replace('"turns": 3', '"turns": "3"'), /:\d+: .*"turns" must be a count/],
}

async function expectRefusal(running, path, message) {
  const { code, stdout, stderr } = await running
  expect(stderr).toMatch(message)
  expect(stderr.startsWith(path)).toBe(true)
  expect({ code, stdout, lines: stderr.trimEnd().split('\n').length }).toEqual({ code: 2, stdout: '', lines: 1 })
}

const readers = (path) => [
  ['report', path],
  ['show', path],
  ['diff', 'cassettes/tools.yaml', path],
]

test.each(Object.entries(CASSETTES))(
  'a cassette that is %s gets one message and exit code 2',
  async (_, [text, message]) => {
    const { write, respool } = sampleProject()
    write('bad.yaml', text)
    await Promise.all(readers('bad.yaml').map((args) => expectRefusal(respool(args), 'bad.yaml', message)))
  },
)

test('so do a missing file and a folder', async () => {
  const { path, respool } = sampleProject()
  mkdirSync(path('folder'))
  await Promise.all([
    ...readers('gone.yaml').map((args) => expectRefusal(respool(args), 'gone.yaml', /there is no such/)),
    expectRefusal(respool(['report', 'folder']), 'folder', /this is a folder/),
  ])
  expect(await respool(['verify', 'gone'])).toMatchObject({ code: 2, stderr: 'gone: there is no such cassette.\n' })
})

test.each(Object.entries(REPORTS))(
  'a Report that is %s gets one message and exit code 2',
  async (_, [text, message]) => {
    const { write, respool } = sampleProject()
    write('bad.json', text)
    await expectRefusal(respool(['diff', 'bad.json', 'cassettes/tools.yaml']), 'bad.json', message)
  },
)

test('stdin that is empty or prose is neither', async () => {
  const { respool } = sampleProject()
  const args = ['diff', 'cassettes/tools.yaml', '-']
  await expectRefusal(respool(args), 'stdin', /this is empty/)
  await expectRefusal(respool(args, { input: 'Done in 2 s' }), 'stdin', /neither a Report nor a cassette/)
})

test('verify names every damaged file in a folder, and still checks the rest', async () => {
  const { write, respool } = sampleProject()
  for (const [name, [text]] of Object.entries(CASSETTES)) write(`cassettes/bad/${name}.yaml`, text)
  for (const [name, [text]] of Object.entries(REPORTS)) {
    write(`cassettes/golden/${name}.yaml`, cassette)
    write(`cassettes/golden/${name}.report.json`, text)
  }
  const { code, stdout, stderr } = await respool(['verify'])
  const about = (path) => stderr.split('\n').find((line) => line.startsWith(path))
  for (const [name, [, message]] of Object.entries(CASSETTES))
    expect(about(`cassettes/bad/${name}.yaml`)).toMatch(message)
  for (const [name, [, message]] of Object.entries(REPORTS)) {
    expect(about(`cassettes/golden/${name}.report.json`)).toMatch(message)
  }
  expect({ code, stdout }).toEqual({ code: 2, stdout: '17 runs: 13 unreadable, 4 unchanged\n' })
})

test.each([
  [['diff', 'a.yaml'], /either two files or --base/],
  [['diff', '--base', 'HEAD', 'a.yaml'], /either two files or --base/],
  [['diff', '-', '-'], /Only one side/],
  [['verify', '--format', 'xml'], /text, json, markdown, html/],
  [['show', 'a.yaml', '--json', '--html'], /cannot be used with/],
  [['import', 'a.yaml'], /--output/],
])('%j is bad usage', async (args, message) => {
  expect(await sampleProject().respool(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) })
})

test.each(['demo', 'report', 'verify', 'diff', 'show', 'import'])('the help of %s has an example', async (name) => {
  const { code, stdout } = await sampleProject().respool([name, '--help'])
  expect([code, stdout]).toEqual([0, expect.stringMatching(new RegExp(`Examples?:\n {2}respool ${name}`))])
})
