import { httpProvider, runAgent, startScriptedServer, withCassette } from '../../src/index.ts'
import { goldenPath, writeGolden } from '../../src/report/golden.ts'

/** Records `run(provider, cassette)` against a scripted server, and saves the golden. Gives the Report. */
export async function recordScript(path, { script, wire = 'openai-chat', model = 'scripted', delayMs = 0 }, run) {
  const server = await startScriptedServer(script, { delayMs, ids: 'deterministic' })
  try {
    const provider = httpProvider({ wire, baseUrl: server.baseUrl(wire), model })
    const report = await withCassette(path, { mode: 'record' }, async (cassette) => {
      await run(provider, cassette, server)
      return cassette.report()
    })
    writeGolden(goldenPath(path), report)
    return report
  } finally {
    await server.close()
  }
}

export const calling = (name, args = {}, text?) => ({ text, toolCalls: [{ name, arguments: args }] })

/** Records an agent whose every tool answers with the `output` among its arguments, or `ok`. */
export function recordRun(path, script, { prompt = 'Do the task.', system = undefined, ...options } = {}) {
  const names = new Set(script.flatMap((reply) => reply.toolCalls ?? []).map((call) => call.name))
  const tools = [...names].map((name) => ({ name, execute: (args) => args.output ?? 'ok' }))
  return recordScript(path, { script, ...options }, (provider) => runAgent({ provider, prompt, system, tools }))
}
