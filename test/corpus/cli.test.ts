import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { formatReport, withCassette } from '../../src/index.ts'
import { wireOf } from '../../src/wire/registry.ts'
import { respool } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'
import { bodyBytes, CORPUS, conversations } from './corpus.ts'

/** Sends a conversation's requests to a loopback server that gives its responses. Gives the Report of that. */
async function record(path, exchanges) {
  const responses = exchanges.map(({ response }) => response)
  const server = createServer(async (incoming, outgoing) => {
    await incoming.toArray()
    const response = responses.shift()
    outgoing.writeHead(response.status, response.headers).end(bodyBytes(response))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return withCassette(path, { mode: 'record' }, async (cassette) => {
    for (const { request } of exchanges) {
      const { pathname, search } = new URL(request.url)
      const init = { method: request.method, headers: request.headers, body: JSON.stringify(request.body) }
      await (await fetch(`http://127.0.0.1:${server.address().port}${pathname}${search}`, init)).arrayBuffer()
    }
    return cassette.report()
  })
}

test.each(conversations())('$id goes from recording to report to verify', async ({ exchanges }) => {
  const cwd = tempDir()
  const golden = join(cwd, 'run.report.json')
  const recorded = await record(join(cwd, 'run.yaml'), exchanges)
  const [printed, updated, shown] = await Promise.all(
    [['report'], ['verify', '--update'], ['show']].map((args) => respool([...args, 'run.yaml'], { cwd })),
  )
  expect(printed).toEqual({ code: 0, stdout: formatReport(recorded), stderr: '' })
  expect([updated.code, readFileSync(golden, 'utf8')]).toEqual([0, printed.stdout])
  expect((await respool(['verify', '.'], { cwd })).code).toBe(0)

  const report = JSON.parse(printed.stdout)
  const replies = exchanges.map(({ expected }) => expected)
  const calls = replies.flatMap((reply) => reply.tool_calls)
  const total = (key) => replies.reduce((sum, { usage }) => sum + (usage?.[key] ?? 0), 0)
  const { input_tokens, cache_read_tokens, cache_creation_tokens, output_tokens } = report.usage
  expect(report.turns).toBe(replies.length)
  expect(report.tool_calls.map(({ name, args }) => [name, args])).toEqual(
    calls.map((call) => [call.name, call.arguments]),
  )
  expect(report.final_message).toBe(replies.at(-1).tool_calls.length > 0 ? null : replies.at(-1).text)
  expect(input_tokens + cache_read_tokens + cache_creation_tokens).toBe(total('prompt_tokens'))
  expect(output_tokens).toBe(total('completion_tokens'))
  expect(shown.stdout.match(/^\[(?:result|failed|no result was sent)\]/gm).length).toBeGreaterThanOrEqual(calls.length)

  const { args } = report.tool_calls[0]
  const [key = 'extra'] = Object.keys(args)
  args[key] = 'tampered'
  writeFileSync(golden, JSON.stringify(report))
  const { code, stdout } = await respool(['verify', '.'], { cwd })
  expect(code).toBe(1)
  expect(stdout).toMatch(new RegExp(`argument ${key} changed.*tampered`, 's'))
})

const foreign = JSON.parse(readFileSync(join(CORPUS, 'foreign/index.json'), 'utf8'))

test.each(foreign)('$file imports, and has a Report if it holds a conversation', async ({ file, interactions }) => {
  const cwd = tempDir()
  expect((await respool(['import', join(CORPUS, 'foreign', file), '-o', 'a.yaml'], { cwd })).code).toBe(0)
  const [printed, shown] = await Promise.all([
    respool(['report', 'a.yaml'], { cwd }),
    respool(['show', 'a.yaml', '--html'], { cwd }),
  ])
  expect([printed.code, shown.code]).toEqual([0, 0])
  const calls = interactions.filter(({ method, url }) =>
    wireOf({ method: method.toUpperCase(), url: url.replace(/^[^/]*(\/\/[^/]*)?/, 'http://localhost') }),
  )
  const report = JSON.parse(printed.stdout)
  const runs = [report, ...report.conversations]
  // Bedrock's `invoke` is on a wire only for Anthropic's models.
  const isConversation = calls.some(({ url }) => !url.includes('/invoke') || url.includes('anthropic.'))
  expect(printed.stderr).toMatch(isConversation ? /^$/ : /no conversation/)
  if (calls.length > 0) expect(runs.every((run) => run.turns > 0 || run.status === 'model_error')).toBe(true)
})
