import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { calling, recordRun } from '../../support/record-script.ts'
import { respool, run, SAMPLES, sample, sampleProject } from '../../support/respool.ts'
import { tempDir } from '../../support/temp-dir.ts'

const GOLDEN = 'cassettes/tools.report.json'
const KEY = `sk-${'a1B2c3'.repeat(6)}`

test('the sample cassettes pass', async () => {
  expect(await respool(['verify', SAMPLES])).toEqual({ code: 0, stdout: '4 runs: 4 unchanged\n', stderr: '' })
})

test('the samples are what their script records', async () => {
  const { path, respool } = sampleProject()
  await run(process.execPath, [join(import.meta.dirname, '../../support/record-samples.ts'), path('fresh')])
  expect(readdirSync(path('fresh'))).toEqual(readdirSync(SAMPLES))
  for (const name of readdirSync(SAMPLES).filter((file) => file.endsWith('.yaml'))) {
    expect(await respool(['diff', `cassettes/${name}`, `fresh/${name}`])).toMatchObject({ code: 0, stdout: '' })
  }
})

test('a changed argument fails and is shown, and --update repairs it', async () => {
  const { edit, read, respool } = sampleProject()
  edit(GOLDEN, '"path": "src/retry.js"', '"path": "src/other.js"')
  const failed = await respool(['verify'])
  expect(failed.code).toBe(1)
  expect(failed.stdout).toMatch(
    /^changed cassettes.tools.yaml\n.*argument path changed: "src.other.js" → "src.retry.js"/,
  )
  const { runs } = JSON.parse((await respool(['verify', '--format', 'json'])).stdout)
  expect(runs[0]).toMatchObject({ state: 'changed', changes: [{ kind: 'tool_args', before: 'src/other.js' }] })
  expect(await respool(['verify', '--update'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/1 updated, 3 unch/),
  })
  expect(read(GOLDEN)).toBe(sample('tools.report.json'))
})

test('a golden that is one token off fails, as it would in its test, and --update repairs it', async () => {
  const { read, write, respool } = sampleProject()
  const golden = JSON.parse(read(GOLDEN))
  golden.usage.input_tokens++
  write(GOLDEN, JSON.stringify(golden))
  expect(await respool(['verify'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('The input tokens changed'),
  })
  expect((await respool(['verify', '--update'])).code).toBe(0)
  expect(read(GOLDEN)).toBe(sample('tools.report.json'))
})

test('a missing golden fails, and is written only by --update', async () => {
  const { path, read, respool } = sampleProject()
  rmSync(path(GOLDEN))
  expect(await respool(['verify'])).toMatchObject({ code: 1, stdout: expect.stringContaining('no such golden') })
  expect(existsSync(path(GOLDEN))).toBe(false)
  expect((await respool(['verify', '--update', 'cassettes/tools.yaml'])).code).toBe(0)
  expect(read(GOLDEN)).toBe(sample('tools.report.json'))
})

test('no cassette at all fails', async () => {
  const cwd = tempDir()
  for (const args of [['verify'], ['verify', '.', '--update']]) {
    expect(await respool(args, { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^There is no cassette in/),
    })
  }
})

test('passes over other YAML and node_modules, and checks each cassette once', async () => {
  const { write, path, respool } = sampleProject()
  write('.github/workflows/ci.yml', 'on: push\njobs: {}\n')
  write('chart/service.yaml', '{{- if .Values.on }}\nkind: Service\n{{- end }}\n')
  write('pnpm-workspace.yaml', 'catalog:\n  respool: 1.0.0\n')
  write('vcr.yaml', 'interactions:\n- request: {}\nversion: 1\n')
  write('node_modules/x/broken.yaml', 'respool: 1\n')
  symlinkSync('..', path('cassettes/loop'))
  expect(await respool(['verify', '.', 'cassettes', GOLDEN])).toMatchObject({
    code: 0,
    stdout: '4 runs: 4 unchanged\n',
  })
  expect(await respool(['verify', 'vcr.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('respool import'),
  })
  write('cassettes/tools.yaml', 'overwritten: true\n')
  expect((await respool(['verify'])).code).toBe(2)
})

test.each(['text', 'json', 'markdown', 'html'])('a secret fails, and is not in the %s', async (format) => {
  const { edit, path, respool } = sampleProject()
  edit('cassettes/tools.yaml', 'How does the client retry?', `Use ${KEY}`)
  edit('cassettes/retry.report.json', '"final_message": "Wait', `"final_message": "${KEY} Wait`)
  edit('cassettes/structured-output.report.json', '"completed"', KEY)
  // This one is a secret only by the environment, and is split across the deltas of a stream.
  await recordRun(path('cassettes/env.yaml'), [calling('login', { as: 'tr0ub4dor horse' }), 'tr0ub4dor horse'])
  const { code, stdout, stderr } = await respool(['verify', '--format', format], {
    env: { DB_PASSWORD: 'tr0ub4dor horse' },
  })
  expect(code).toBe(1)
  for (const file of ['tools.yaml', 'retry.report.json', 'structured-output.report.json', 'env.yaml']) {
    expect(stdout).toMatch(new RegExp(`${file}:\\d+: [^.]*holds a secret`))
  }
  expect(stdout + stderr).not.toMatch(/a1B2c3|tr0ub4dor/)
})

test('--update copies no secret into a golden, repairs a damaged one and spares a newer one', async () => {
  const { edit, read, write, respool } = sampleProject()
  edit('cassettes/tools.yaml', 'MAX_ATTEMPTS = 3', KEY)
  write('cassettes/retry.report.json', '{')
  edit('cassettes/sub-agents.report.json', '"schema_version": 1', '"schema_version": 2')
  expect((await respool(['verify', '--update'])).code).toBe(2)
  expect(read(GOLDEN)).toBe(sample('tools.report.json'))
  expect(read('cassettes/retry.report.json')).toBe(sample('retry.report.json'))
  expect(read('cassettes/sub-agents.report.json')).toContain('"schema_version": 2')
})

test("a harness's own golden is no difference, and keeps its name and keys through an update", async () => {
  const { edit, read, respool } = sampleProject()
  edit(GOLDEN, '"harness": "respool"', '"harness": "mine", "cost": 3')
  const mine = read(GOLDEN)
  expect((await respool(['verify'])).code).toBe(0)
  await respool(['verify', '--update'])
  expect(read(GOLDEN)).toBe(mine)
  edit(GOLDEN, '"turns": 3', '"turns": 9')
  await respool(['verify', '--update'])
  expect(JSON.parse(read(GOLDEN))).toMatchObject({ harness: 'mine', cost: 3, turns: 3 })
})

test('lists accepted replies without failing', async () => {
  const { edit, respool } = sampleProject()
  edit('cassettes/tools.yaml', '- call: 2\n', '- call: 2\n  accepted: true\n')
  const { code, stdout } = await respool(['verify'])
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/tools.yaml\n {2}The reply to model call 2 answers an older prompt/),
  ])
})

test.each(['{ "passed": 3 }', '{ "schema_version": 1, "status": "green" }', 'Notes on the retry run'])(
  'neither --update nor a recording replaces a file that is no golden: %s',
  async (text) => {
    const { path, read, write, respool } = sampleProject()
    write('cassettes/retry.report.json', text)
    const refused = { code: 2, stderr: expect.stringContaining('retry.report.json: this file is no golden') }
    expect(await respool(['verify', '--update'])).toMatchObject(refused)
    expect(await respool(['record', 'cassettes/retry.yaml', '--', 'touch', 'ran'])).toMatchObject(refused)
    expect([read('cassettes/retry.report.json'), existsSync(path('ran'))]).toEqual([text, false])
  },
)

test('two cassettes with one golden fail, and both are named', async () => {
  const { git, read, write, respool } = sampleProject()
  await git('init')
  await git('add', '.')
  await git('commit', '-m', 'one')
  write('cassettes/tools.yml', sample('retry.yaml'))
  for (const args of [['verify'], ['verify', '--update', 'cassettes/tools.yml'], ['diff', '--base', 'HEAD']]) {
    const { code, stdout } = await respool(args)
    expect(stdout).toMatch(/tools\.yml: this cassette and cassettes.tools\.yaml would share the golden/)
    expect(code).toBe(1)
  }
  expect(read(GOLDEN)).toBe(sample('tools.report.json'))
})

test('a golden whose cassette is gone fails, and is never deleted', async () => {
  const { path, write, respool } = sampleProject()
  rmSync(path('cassettes/tools.yaml'))
  write('cassettes/coverage.report.json', '{ "lines": 80 }')
  const { code, stdout } = await respool(['verify', '--update'])
  expect([code, existsSync(path(GOLDEN))]).toEqual([1, true])
  expect(stdout).toMatch(/tools.report.json: this golden has no cassette.*1 failed, 3 unchanged/s)
})
