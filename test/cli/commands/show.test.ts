import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runAgent } from '../../../src/index.ts'
import { calling, recordRun, recordScript } from '../../support/record-script.ts'
import { MAIN, run, sampleProject } from '../../support/respool.ts'
import { writeWholeRun } from '../../support/whole-run.ts'

const labels = (text) => text.match(/^[[#].*/gm)

test('tells sub-agents, tool calls, results and failures', async () => {
  const { respool } = sampleProject()
  const [agents, tools, retry] = await Promise.all(
    ['sub-agents', 'tools', 'retry'].map(async (name) => (await respool(['show', `cassettes/${name}.yaml`])).stdout),
  )
  expect(agents.match(/^# .*/gm)).toEqual(
    ['Main conversation', 'Sub-agent of delegate', 'Sub-agent of delegate'].map((it) => `# ${it} (anthropic)`),
  )
  expect(agents).toContain(
    '[call delegate]\n  task: "Review src/retry.js"\n[result]\n  The delay has no upper limit.\n',
  )
  expect(tools.match(/src\/backoff.js does not exist/g)).toHaveLength(1)
  expect(labels(retry).slice(1)).toEqual(['[settings]', '[user]', '[failed: rate limit]', '[assistant]'])
})

test('tells what changes in mid-conversation, other traffic and wrapped tools', async () => {
  const { path, respool } = sampleProject()
  await recordScript(path('a.yaml'), { script: ['One.', 'Two.'] }, async (provider, cassette, server) => {
    const messages = [{ role: 'user', content: 'First' }]
    await provider.complete({
      system: 'Be brief.',
      messages,
      tools: [{ name: 'old', description: '', parameters: {} }],
    })
    messages.push({ role: 'assistant', content: 'One.' }, { role: 'user', content: 'Second' })
    await provider.complete({ system: 'Be kind.', messages })
    await (await cassette.fetch(`${server.url}/v1/embeddings`, { method: 'POST', body: '{"input":"x"}' })).text()
    await cassette.tool('clock', () => 'noon')()
  })
  const { stdout } = await respool(['show', 'a.yaml'])
  expect(stdout).toContain(
    '[tools changed]\n  old (removed)\n[system changed]\n  Be kind.\n[user]\n  Second\n[assistant]\n  Two.',
  )
  expect(stdout).toContain('# Other model calls\n\n[POST http://127.0.0.1/v1/embeddings]\n  input: "x"\n[HTTP 404]\n')
  expect(stdout).toMatch(/# Wrapped tools\n\n\[call clock\]\n\[result\]\n {2}noon\n$/)
})

test('tells a handoff, a summary, polls, media, and calls that no wire reads', async () => {
  const { path, respool } = sampleProject()
  writeWholeRun(path('a.yaml'))
  const told = labels((await respool(['show', 'a.yaml'])).stdout).filter(
    (it) => !/^\[(settings|tools|system|user)/.test(it),
  )
  expect(told).toEqual([
    '# Main conversation (openai-responses)',
    ...['[call transfer_to_painter]', '[went on without this result]'],
    ...['[handoff]', '[call look]', '[result]'],
    ...['[compacted]', '[provider ran web_search]', '[provider ran image_generation]', '[assistant]', '[image]'],
    ...['# Side call (openai-responses)', '[assistant]'],
    ...['# Summary (openai-responses)', '[branches off]', '[call look (earlier)]', '[result]', '[assistant]'],
    ...['# Other model calls', '[POST https://api.test/v1/completions]', '[HTTP 200]', '[not understood]'],
    ...['# Other traffic', '[GET https://api.test/logs]', '[HTTP 200]'],
  ])
})

test('--json has whole requests, exact bodies and completions', async () => {
  const { path, respool } = sampleProject()
  const bodies = []
  await recordScript(
    path('a.yaml'),
    { script: [{ error: { status: 400, message: 'No.' } }, 'Yes.', 'Binary.'] },
    async (_, __, server) => {
      const messages = [{ role: 'user', content: 'Hi' }]
      const requests = [
        ['/v1/chat/completions', { messages, stream: true }],
        ['/v1/chat/completions', { messages: [...messages, ...messages], stream: true }],
        ['/model/m/converse-stream', { messages: [] }],
      ]
      for (const [url, body] of requests) {
        const response = await fetch(server.url + url, { method: 'POST', body: JSON.stringify(body) })
        bodies.push({
          request: { method: 'POST', url: server.url + url, body },
          bytes: Buffer.from(await response.arrayBuffer()),
        })
      }
    },
  )
  const [failed, streamed, binary] = bodies
  const headers = expect.objectContaining({ 'content-type': expect.any(String) })
  const said = (text) => expect.objectContaining({ text })
  expect(JSON.parse((await respool(['show', 'a.yaml', '--json'])).stdout)).toEqual({
    exchanges: [
      { request: failed.request, response: { status: 400, headers, body: failed.bytes.toString() }, completion: null },
      {
        request: streamed.request,
        response: { status: 200, headers, body: streamed.bytes.toString() },
        completion: said('Yes.'),
      },
      {
        request: binary.request,
        response: { status: 200, headers, body_base64: binary.bytes.toString('base64') },
        completion: said('Binary.'),
      },
    ],
  })
})

test('stops quietly when its reader leaves', async () => {
  const { cwd, path } = sampleProject()
  await recordRun(path('a.yaml'), [calling('read'), calling('read'), 'Done.'], { prompt: 'word '.repeat(50_000) })
  const piped = await run('sh', ['-c', '"$0" "$1" show a.yaml --json | head -c 1', process.execPath, MAIN], { cwd })
  expect(piped).toEqual({ code: 0, stdout: '{', stderr: '' })
})

test('the documented textconv makes git diff show only what the agent did differently', async () => {
  const { cwd, path, write, git } = sampleProject()
  const record = (file, id, delayMs) =>
    recordScript(
      path('cassettes/agent.yaml'),
      {
        script: [
          { id, toolCalls: [{ id, name: 'read', arguments: { file } }], usage: { prompt_tokens: delayMs } },
          'Done.',
        ],
        delayMs,
      },
      (provider) => runAgent({ provider, prompt: 'Go.', tools: [{ name: 'read', execute: () => 'ok' }] }),
    )
  await record('a.js', 'call_first', 1)
  await git('init')
  await git('add', '.')
  await git('commit', '-m', 'base')
  write('node_modules/.bin/respool', `#!/bin/sh\nexec '${process.execPath}' '${MAIN}' "$@"\n`)
  chmodSync(path('node_modules/.bin/respool'), 0o755)
  const docs = readFileSync(join(import.meta.dirname, '../../../docs/reviewing.md'), 'utf8')
  const [, setup] = /```sh\n([^`]*textconv[^`]*)```/.exec(docs)
  expect(await run('sh', ['-ec', setup], { cwd })).toMatchObject({ code: 0 })

  await record('b.js', 'call_second', 4)
  const diff = await git('-C', 'cassettes', 'diff', '--', 'agent.yaml')
  expect(diff.match(/^[-+](?![-+]{2}).*/gm)).toEqual(['-  file: "a.js"', '+  file: "b.js"'])
  write('cassettes/agent.yaml', 'damaged\n')
  expect(await git('diff', '--', 'cassettes/agent.yaml')).toContain('+damaged')
})

test.each([['show'], ['show', '--json'], ['show', '--html'], ['report']])(
  '%s %s hides a secret that was edited in, even across fragments',
  async (...args) => {
    const { edit, respool } = sampleProject()
    const half = 'a1B2c3'.repeat(3)
    edit('cassettes/tools.yaml', '"I"', `"sk-${half}"`)
    edit('cassettes/tools.yaml', '" will"', `"${half} will"`)
    edit('cassettes/tools.yaml', 'How does the client retry?', `Is it sk-${half}${half}?`)
    const { code, stdout, stderr } = await respool([...args, 'cassettes/tools.yaml'])
    expect(stdout).toContain('{{secret}} will look')
    expect(stdout).not.toContain(half)
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('holds a secret') })
  },
)
