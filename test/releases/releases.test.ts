// What a release stored opens, whole, in every later one. Only the public API is used here.
import { hash } from 'node:crypto'
import { once } from 'node:events'
import { globSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { diffReports, formatReport, parseReport } from '../../src/index.ts'
import { respool } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'
import { cassettePath, envOf, expectedPath, makeFolders, marked, play, scenarios } from './0.1.0/scenarios.ts'

const FOLDER = join(import.meta.dirname, '0.1.0')
const NAMES = Object.keys(scenarios)
const OWN_REPORT = 'agent/own-report'
const LED_BY_ITS_LAST_CALL = 'secrets'
const FROM_TRAFFIC = NAMES.filter((name) => name !== OWN_REPORT)

const read = (path) => readFileSync(path, 'utf8')
const goldenText = (name) => read(cassettePath(name).replace(/yaml$/, 'report.json'))

const byPrompt = ({ schema_version, harness, session_id, conversations, ...main }) =>
  Object.fromEntries([main, ...conversations].map((conversation) => [conversation.prompt, conversation]))

const OTHER_SECRETS = { header: 'Zr4Tn8Wq1Ke5Hy7Cm3', env: 'Bu6Xo2Dv9Jp4Ls8Fa1Ng5Ri', declared: 'Qy3Mc7Ew1Vh9' }

async function unusedOrigin() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return `http://127.0.0.1:${port}`
}

/** Replays with no server, and with no folder, day or value in common with the recording. */
async function replay(name, secrets = undefined) {
  const values = {
    ...makeFolders(tempDir()),
    today: '2031-11-02',
    worded: 'Sunday, November 2nd, 2031',
    slashed: '02/11/2031',
    today2: '2031-12-25',
    order: 'ZZ-20002',
    customer: 7700123,
  }
  const setDay = (day) => vi.setSystemTime(`${day}T12:00`)
  const world = { origin: await unusedOrigin(), noise: 3456, values, secrets, setDay }
  for (const [variable, value] of Object.entries(envOf(world))) vi.stubEnv(variable, value)
  onTestFinished(() => {
    vi.unstubAllEnvs()
    vi.useRealTimers()
  })
  return { ...(await play(name, 'replay', world)), values }
}

async function expectAsRecorded(name, secrets = undefined) {
  const { got, report, values } = await replay(name, secrets)
  expect(marked(got, values)).toEqual(JSON.parse(read(expectedPath(name))))
  expect(diffReports(parseReport(goldenText(name)), report, { usageTolerance: 0 })).toEqual([])
}

const FEATURES = {
  'test mark': /^test:$/m,
  'marks of variables': /^variables:\n {2}order: "\d+:\w+"$/m,
  ...Object.fromEntries(
    [
      ...['root', 'home', 'tmp', 'tmp1', 'tmp2', 'today', 'today2', 'today:DD/MM/YYYY', 'today:dddd, MMMM Do, YYYY'],
      ...['!today', 'order', 'customer:number', 'mask:took', 'secret'],
    ].map((name) => [`{{${name}}}`, `{{${name}}}`]),
  ),
  'variable split across fragments': /\{\{tmp1\}\}"\n +\d+ \d+ ""/,
  'number variable in a reply': /^ +(?:data: |\d+ \d+ ).*\{\{customer:number\}\}/m,
  'variable in a header': /location: .*\{\{order\}\}/,
  'secret in a request': /content: .*\{\{secret\}\}/,
  'secret in a URL': /url: .*\{\{secret\}\}/,
  'secret in a reply': /"access_token":"\{\{secret\}\}"/,
  'secret split across fragments': /\{\{secret\}\}"\n +\d+ \d+ ""/,
  'ignored parameter': /url: .*\?ts=/,
  'continues with another URL': /continues: \d+\n +url: /,
  append: /^ +append:$/m,
  ...Object.fromEntries(['set', 'remove', 'splice', 'replace'].map((change) => [change, `- ${change}: `])),
  'splice that inserts': /^ +insert:\n/m,
  'escaped pointer': '/a~1b~0c',
  alias: /: \*text\d+$/m,
  shared: /¤@0;.*^shared: /ms,
  'one-line JSON': /^ +function: \{"/m,
  'big integer': /id: 12345678901234567891$/m,
  'text request': /url: .*\n +text: /,
  'base64 request': /url: .*\n +base64: /,
  multipart: '--respool-boundary',
  GET: 'method: GET',
  redirect: /status: 302\n +headers:\n +location: /,
  'header that was asked for': 'x-build: ',
  'no body': /status: 204\n- call/,
  'binary reply': /delay: \d+\n +base64: \S/,
  'list in base64': /delay: "\d+ \d+"\n +base64:\n +- /,
  'AWS event stream': 'framing: aws-event-stream',
  'JSON array stream': /type: application\/json\n +shapes: \|\n +\[/,
  NDJSON: 'type: application/x-ndjson',
  'carriage return in a shape': '¬¶',
  'escape in a shape': '¤a7;',
  'escape in a row': /^ +\d+ \d+ "¤2028;/m,
  'unmeasured delay': /events: \|\n +- 0/,
  reset: /^ +\d+ \d+ .*\n +end: reset$/m,
  aborted: /^ +\d+ \d+ .*\n +end: aborted\n +end_delay: \d+/m,
  open: 'end: open',
  'reset before a response': /status: 0\n +end: reset/,
  'aborted before a response': /status: 0\n +end: aborted/,
  retry: /status: 429\n.*\n.*\n +retry-after: /,
  'error in a stream': 'event: error¶',
  accepted: 'accepted: true',
  'no exchange': 'exchanges: []',
  'tool result': /^ {2}result:$/m,
  'tool with no result': /args: \[\]\n- name: /,
  'tool error with members': /^ {4}code: 2$/m,
  'tool that threw no error': /^ {4}thrown:/m,
  'unfinished tool': 'unfinished: true',
  'sub-agent': /"conversations": \[\n[\s\S]*"prompt": "See north"/,
  'structured output': /"structured_output": \{/,
  "harness's own Report": '"harness": "shop-agent"',
  ...Object.fromEntries(
    ['completed', 'max_turns', 'cancelled', 'model_error'].map((status) => [status, `"status": "${status}"`]),
  ),
}

describe('the files of 0.1.0', () => {
  // After the tests, so that it also shows that none of them wrote.
  afterAll(() => {
    const files = globSync('{cassettes,expected}/**/*.*', { cwd: FOLDER }).sort()
    const sums = files.map((file) => `${hash('sha256', readFileSync(join(FOLDER, file)))}  ${file}\n`)
    expect(sums.join(''), 'These files must never change').toBe(read(join(FOLDER, 'SHA256SUMS')))
  })

  test.for(FROM_TRAFFIC)('%s replays, and matches its golden', (name) => expectAsRecorded(name))

  test('secrets replays with other secrets', () => expectAsRecorded('secrets', OTHER_SECRETS))

  test("a harness's own Report matches its golden", async () => {
    const { got, values } = await replay(OWN_REPORT)
    const golden = parseReport(goldenText(OWN_REPORT).replaceAll('{{tmp1}}', values.tmp1))
    expect(diffReports(golden, got, { usageTolerance: 0 })).toEqual([])
  })

  test('goldens lose nothing when read and written', () => {
    for (const text of NAMES.map(goldenText)) {
      expect(JSON.parse(formatReport(parseReport(text)))).toMatchObject(JSON.parse(text))
    }
  })

  test('verify passes on every golden', async () => {
    const { stdout } = await respool(['verify', 'cassettes', '--format', 'json'], { cwd: FOLDER })
    const runs = Object.fromEntries(JSON.parse(stdout).runs.map(({ name, ...run }) => [name, run]))
    const passed = { state: 'unchanged', problems: [] }
    expect(runs).toMatchObject(Object.fromEntries(NAMES.map((name) => [`cassettes/${name}.yaml`, passed])))
    expect(Object.keys(runs)).toHaveLength(NAMES.length)
    expect(runs['cassettes/accepted.yaml'].notes).toHaveLength(1)
  })

  test.for(NAMES)('show and report open %s', async (name) => {
    const [show, report] = await Promise.all(
      ['show', 'report'].map((command) => respool([command, cassettePath(name)])),
    )
    expect([show.code, report.code], show.stderr + report.stderr).toEqual([0, 0])
    expect(show.stdout).not.toBe('')
    // Unlike a diff, this also compares ids and timing.
    const [now, golden] = [JSON.parse(report.stdout), JSON.parse(goldenText(name))]
    if (name === OWN_REPORT) expect(now.turns).toBe(2)
    else if (name === LED_BY_ITS_LAST_CALL) expect(byPrompt(now)).toMatchObject(byPrompt(golden))
    else expect(now).toMatchObject(golden)
  })

  test('every feature of the formats is in some file', () => {
    const texts = NAMES.flatMap((name) => [read(cassettePath(name)), goldenText(name)])
    const isUsed = (sign) => texts.some((text) => (typeof sign === 'string' ? text.includes(sign) : sign.test(text)))
    expect(Object.keys(FEATURES).filter((feature) => !isUsed(FEATURES[feature]))).toEqual([])
  })

  test.for(['openai-chat', 'openai-responses', 'anthropic', 'gemini', 'bedrock-converse', 'ollama'])(
    '%s is there, streamed and not',
    (wire) => {
      expect(JSON.parse(goldenText(wire)).api_schema).toBe(wire)
      expect(read(cassettePath(wire))).toMatch(/^ {4}events: .*^ {4}text: /ms)
    },
  )

  test('no file holds a path of the machine that made it', () => {
    const texts = globSync('{cassettes,expected}/**/*.*', { cwd: FOLDER }).map((file) => read(join(FOLDER, file)))
    expect(texts.join('').match(/respool-rel|(?:\/|%2F)(?:tmp|home|root)\b/gi)).toBeNull()
  })
})
