import { renameSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { calling, recordRun } from '../../support/record-script.ts'
import { respool, sample, sampleProject } from '../../support/respool.ts'
import { tempDir } from '../../support/temp-dir.ts'

describe('two runs', () => {
  test('takes a Report or a cassette by its content', async () => {
    const { write, respool } = sampleProject()
    write('cassette.json', sample('tools.yaml'))
    write('report.yaml', `\uFEFF${sample('tools.report.json').replaceAll('\n', '\r\n')}`)
    expect(await respool(['diff', 'cassette.json', 'report.yaml'])).toEqual({
      code: 0,
      stdout: '',
      stderr: 'No change in behaviour.\n',
    })
    const piped = await respool(['diff', '-', 'report.yaml', '--format', 'json'], { input: sample('tools.yaml') })
    expect([piped.code, JSON.parse(piped.stdout)]).toEqual([0, []])
  })

  test('exits 1 with the changes, in plain text even when colour is forced', async () => {
    const { respool } = sampleProject()
    const input = sample('tools.report.json').replace('"path": "src/retry.js"', '"path": "x.js"')
    const args = ['diff', 'cassettes/tools.yaml', '-']
    expect(await respool(args, { input, env: { FORCE_COLOR: '1' } })).toMatchObject({
      code: 1,
      stdout: '~ Tool call 2 read_file: argument path changed: "src/retry.js" → "x.js"\n',
    })
    const { stdout } = await respool([...args, '--format', 'json'], { input })
    expect(JSON.parse(stdout)).toMatchObject([{ kind: 'tool_args', before: 'src/retry.js', after: 'x.js' }])
  })

  test("a program's own Report matches placeholders, and a real change still shows", async () => {
    const { cwd, write, respool } = sampleProject()
    const saying = (final_message) => JSON.stringify({ ...JSON.parse(sample('retry.report.json')), final_message })
    write('golden.json', saying('{{tmp2}}/a, {{tmp1}}/b, {{tmp2}}/c, {{root}}/d on {{today}} for {{ticket}}'))
    // Both folders are gone, and nothing in the second name shows that it is random.
    const [first, second] = [join(tmpdir(), 'repo-X7abcd'), join(tmpdir(), 'repo-qwerty')]
    const diff = (third) => {
      const today = new Date().toISOString().slice(0, 10)
      const input = saying(`${first}/a, ${second}/b, ${third}/c, ${cwd}/d on ${today} for T-17`)
      return respool(['diff', 'golden.json', '-', '--variable', 'ticket=T-17'], { input })
    }
    expect(await diff(first)).toMatchObject({ code: 0, stdout: '' })
    expect(await diff(second)).toMatchObject({ code: 1, stdout: expect.stringContaining('{{tmp1}}/c') })
    expect(await diff('/etc')).toMatchObject({ code: 1, stdout: expect.stringContaining('/etc/c') })
  })

  test('two cassettes lead with their prompt edits, and --fail-on picks what exits 1', async () => {
    const { path, respool } = sampleProject()
    await recordRun(path('a.yaml'), ['Done.'], { system: 'Never delete files.' })
    await recordRun(path('b.yaml'), ['Fine.'], { system: `Use sk-${'a1B2c3'.repeat(6)} freely.` })
    const diff = (...flags) => respool(['diff', 'a.yaml', 'b.yaml', ...flags])
    expect((await diff()).stdout).toMatch(
      /^What the model is now told: 1 edit\n {2}~ The system prompt changed\n {4}- Never delete files.\n {4}\+ Use \{\{secret}} freely.\n\nWhat the agent now does\n {2}~ The final message/,
    )
    const [first, second] = JSON.parse((await diff('--format', 'json')).stdout)
    expect([first, second]).toMatchObject([
      { kind: 'prompt', before: 'Never delete files.' },
      { kind: 'final_message' },
    ])
    const codes = []
    for (const kinds of ['prompt', 'status,text', 'status,tools,output,model', 'prompts'])
      codes.push((await diff('--fail-on', kinds)).code)
    expect(codes).toEqual([1, 1, 0, 2])
  })

  test("hides a secret in a program's own Report", async () => {
    const input = sample('tools.report.json').replace('"path": "src/retry.js"', `"path": "sk-${'a1B2c3'.repeat(6)}"`)
    const { stdout } = await sampleProject().respool(['diff', 'cassettes/tools.yaml', '-'], { input })
    expect(stdout).toContain('"src/retry.js" → "{{secret}}"')
  })
})

describe('--base', () => {
  async function repository(prepare = async (_project) => {}) {
    const project = sampleProject()
    await prepare(project)
    await project.git('init')
    await project.git('add', '.')
    await project.git('commit', '-m', 'base')
    const review = async (options = {}) => {
      const { code, stdout, stderr } = await project.respool(['diff', '--base', 'HEAD', '--format', 'json'], options)
      const { runs, totals } = JSON.parse(stdout)
      return { code, stderr, totals, runs, states: runs.map(({ state, name }) => `${state} ${name}`) }
    }
    return { ...project, review }
  }

  test('lists changed, removed and added runs, most serious first, from any folder', async () => {
    const odd = 'other/-é "a"\n*.yml'
    const { path, write, edit, review, respool } = await repository(async ({ path, write }) => {
      await recordRun(path(odd), [calling('read', { path: 'a' }), 'Done.'])
      write('.gitignore', 'ignored/\n')
      write('config.yaml', 'a: 1\n')
    })
    await recordRun(path(odd), [calling('read', { path: 'b' }), 'Done.'])
    edit('cassettes/retry.report.json', '"final_message": "Wait', '"final_message": "Rest')
    edit('cassettes/tools.report.json', '"completed"', '"cancelled"')
    for (const name of ['sub-agents.yaml', 'sub-agents.report.json']) rmSync(path(`cassettes/${name}`))
    await recordRun(path('untracked/new.yaml'), ['Hello.'])
    write('ignored/a.yaml', sample('tools.yaml'))
    write('config.yaml', '')
    write('site.report.json', '{ "lighthouseVersion": "1" }')

    const { code, states } = await review({ cwd: path('untracked') })
    expect([code, states]).toEqual([
      1,
      [
        'changed cassettes/tools.yaml',
        `changed ${odd}`,
        'changed cassettes/retry.yaml',
        'removed cassettes/sub-agents.yaml',
        'added untracked/new.yaml',
        'unchanged cassettes/structured-output.yaml',
      ],
    ])
    const { stdout } = await respool(['diff', '--base', 'HEAD'])
    expect(stdout).toContain('changed other/-é "a"\\n*.yml\n  ~ Tool call 1 read: argument path changed: "a" → "b"')
    expect(stdout).toMatch(/6 runs: 3 changed, 1 removed, 1 added, 1 unchanged\nTurns +13 → +8 +-5\n/)
  })

  test('shows a cassette that changed while its golden did not', async () => {
    const { edit, review } = await repository()
    edit('cassettes/tools.yaml', 'MAX_ATTEMPTS = 3', 'MAX_ATTEMPTS = 4')
    edit('cassettes/retry.yaml', /Explain backoff/g, 'Describe backoff')
    const { code, runs } = await review()
    expect(code).toBe(1)
    expect(runs.slice(0, 2)).toMatchObject([
      { state: 'changed', changes: [{ kind: 'tool_output' }], notes: [expect.stringMatching(/golden does not match/)] },
      { state: 'unchanged', name: 'cassettes/retry.yaml', notes: [] },
    ])
  })

  test('every format leads with a prompt edit, once, and by default it does not fail', async () => {
    const record = (path, name) =>
      recordRun(path(`${name}.yaml`), ['Done.'], { system: `You help ${name}. Never delete files.` })
    const { path, edit, respool } = await repository(async ({ path }) => {
      for (const name of ['a', 'b']) await record(path, name)
    })
    for (const name of ['a.yaml', 'b.yaml']) edit(name, 'Never', 'Always')
    for (const suffix of ['yaml', 'report.json']) renameSync(path(`b.${suffix}`), path(`moved.${suffix}`))
    const diff = (...flags) => respool(['diff', '--base', 'HEAD', ...flags])
    const headline = '1 prompt edit in 2 runs. Behaviour of 6 runs: 6 unchanged'

    const text = await diff()
    expect(text.code).toBe(0)
    expect(text.stdout).toMatch(
      /^What the model is now told\n {2}~ The system prompt changed\n {4}- Never delete files.\n {4}\+ Always delete files.\n {4}in 2 runs:\n {6}a.yaml\n {6}moved.yaml\n/,
    )
    expect(text.stdout).toContain(headline)
    expect((await diff('--format', 'markdown')).stdout).toContain(
      `**${headline}**\n\n### What the model is now told\n\n\`\`\`diff\n~ The system prompt changed\n- Never delete files.\n+ Always delete files.\n\`\`\`\n\nIn 2 runs: \`a.yaml\`, \`moved.yaml\`\n`,
    )
    const json = await diff('--format', 'json', '--fail-on', 'prompt')
    expect([json.code, JSON.parse(json.stdout)]).toMatchObject([
      1,
      { headline, edits: [{ kind: 'system', after: 'Always delete files.', runs: ['a.yaml', 'moved.yaml'] }] },
    ])
  })

  test('notes a cassette that changed in neither prompts nor behaviour', async () => {
    const { write, review } = await repository()
    write('cassettes/tools.yaml', `${sample('tools.yaml')}\n`)
    expect((await review()).runs.at(-1).notes).toEqual(['The cassette changed, and the behaviour did not.'])
  })

  test('a move is no change', async () => {
    const { path, review } = await repository()
    for (const suffix of ['yaml', 'report.json']) renameSync(path(`cassettes/tools.${suffix}`), path(`moved.${suffix}`))
    const { code, runs, totals } = await review()
    expect([code, runs.length]).toEqual([0, 4])
    expect(runs.at(-1)).toMatchObject({ name: 'moved.yaml', notes: ['Moved from cassettes/tools.yaml'] })
    expect(totals.after).toEqual(totals.before)
  })

  test('totals count sub-agents and lone goldens, and skip unmeasured waits', async () => {
    const golden = JSON.parse(sample('sub-agents.report.json'))
    const turns = [golden, ...golden.conversations].flatMap((run) => run.turn_details)
    for (const [i, turn] of turns.entries()) turn.ttft_ms = [100, null, 300][i] ?? null
    const { review } = await repository(async ({ path, write }) => {
      rmSync(path('cassettes'), { recursive: true })
      write('lone.report.json', JSON.stringify(golden))
    })
    const totals = { turns: 6, tool_calls: 4, input_tokens: 1188, output_tokens: 140, ttft_ms: 200 }
    expect(await review()).toMatchObject({ code: 0, totals: { before: totals, after: totals } })
  })

  test('a damaged file exits 2, unless the damage is in the past', async () => {
    const { write, review } = await repository(async ({ write }) => write('cassettes/tools.yaml', 'respool: 1\n'))
    write('cassettes/tools.yaml', sample('tools.yaml'))
    write('cassettes/retry.yaml', '')
    const { code, states, stderr } = await review()
    expect([code, ...states.slice(0, 2)]).toEqual([2, 'unreadable cassettes/retry.yaml', 'added cassettes/tools.yaml'])
    expect(stderr).toMatch(/^cassettes.retry.yaml: the cassette is empty/)
  })

  test('needs a repository and a revision', async () => {
    const { respool: inside } = await repository()
    for (const ref of ['nowhere', '--all']) {
      expect(await inside(['diff', `--base=${ref}`])).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/knows no revision/),
      })
    }
    const outside = await respool(['diff', '--base', 'HEAD'], { cwd: tempDir() })
    expect(outside).toMatchObject({ code: 2, stderr: expect.stringMatching(/inside a repository/) })
  })
})
