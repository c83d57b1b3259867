import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { AIMessage } from '@langchain/core/messages'
import { tool } from '@langchain/core/tools'
import { Command, interrupt, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph'
import { ToolNode } from '@langchain/langgraph/prebuilt'
import { afterAll, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { readCassette } from '../../src/cassette/file.ts'
import { toolEntriesOf } from '../../src/cassette/log.ts'
import { withCassette } from '../../src/index.ts'
import { FRAMEWORKS } from './frameworks.ts'
import { serve } from './serve.ts'
import { weather } from './task.ts'

const folder = mkdtempSync(join(tmpdir(), 'respool-clients-'))
afterAll(() => rmSync(folder, { recursive: true }))

/** Records `use` with `fn` wrapped, and replays it. Gives the result, which is the same twice, and the stored arguments. */
async function recordAndReplay(fn, use) {
  const path = join(folder, `${crypto.randomUUID()}.yaml`)
  const run = (mode, real) => withCassette(path, { mode }, (cassette) => use(cassette.tool('wrapped', real)))
  const [result, unused] = [await run('record', fn), vi.fn()]
  expect(await run('replay', unused)).toEqual(result)
  expect(unused).not.toHaveBeenCalled()
  return { result, args: toolEntriesOf(readCassette(path)).map(({ args }) => args) }
}

test.for(FRAMEWORKS)('%s: the context that a tool is given is not stored', async ([, wire, run]) => {
  const server = await serve([{ toolCalls: [{ name: 'weather', arguments: { city: 'Bern' } }] }, 'Snow.'])
  const ask = (execute) => run({ baseUrl: server.baseUrl(wire), prompt: 'And Bern?', stream: true, execute })
  expect(await recordAndReplay(weather.execute, ask)).toEqual({ result: 'Snow.', args: [[{ city: 'Bern' }]] })
})

test("LangGraph's interrupt() inside a wrapped tool pauses the graph on replay too, and is not retried", async () => {
  const pay = ({ amount }) => `Paid ${amount}: ${interrupt({ question: 'Pay?', due: new Date(0) })}`
  const { result, args } = await recordAndReplay(pay, async (wrapped) => {
    const tools = new ToolNode([tool(wrapped, { name: 'pay', schema: z.object({ amount: z.number() }) })])
    const graph = new StateGraph(MessagesAnnotation)
      .addNode('tools', tools, { retryPolicy: { maxAttempts: 2, initialInterval: 1 } })
      .addEdge(START, 'tools')
      .compile({ checkpointer: new MemorySaver() })
    const config = { configurable: { thread_id: crypto.randomUUID() } }
    const asking = new AIMessage({ content: '', tool_calls: [{ id: 'call_1', name: 'pay', args: { amount: 5 } }] })
    const paused = await graph.invoke({ messages: [asking] }, config)
    const resumed = await graph.invoke(new Command({ resume: 'yes' }), config)
    return [paused.__interrupt__.map(({ value }) => value), resumed.messages.at(-1).content]
  })
  expect(result).toEqual([[{ question: 'Pay?', due: new Date(0) }], 'Paid 5: yes'])
  expect(args).toEqual([[{ amount: 5 }], [{ amount: 5 }]])
})
