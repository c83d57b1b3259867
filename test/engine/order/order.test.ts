import { open, writeFile } from 'node:fs/promises'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readCassette } from '../../../src/cassette/file.ts'
import { sessionOf } from '../../../src/engine/session-of.ts'
import { replayProvider, scriptedResponse, withCassette } from '../../../src/index.ts'
import { checkHarness, injectFault } from '../../../src/properties/index.ts'
import { proxyFor } from '../../../src/transport/proxy/proxy.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'

const PATH = '/v1/chat/completions'
const bodyOf = (content, stream) => JSON.stringify({ model: 'm', stream, messages: [{ role: 'user', content }] })

const replyTo = ({ stream }) =>
  scriptedResponse('openai-chat', 'A reply in several pieces.', { stream, split: (text) => text.split(/(?= )/) })

/** Takes as many milliseconds as its prompt starts with. For tests that hold in whatever order the replies come. */
async function slowModel({ body }) {
  const request = JSON.parse(body)
  await sleep(Number.parseInt(request.messages[0].content, 10) || 0)
  return replyTo(request)
}

/**
 * Answers the prompts in this order, however busy the machine is: each waits until the one before has been read whole.
 * The pause comes on top, since a recording takes ends that are less than 20 ms apart for a race.
 */
function modelInOrder(prompts, pause = 30) {
  const ends = prompts.map(() => Promise.withResolvers())
  return async ({ body }) => {
    const request = JSON.parse(body)
    const place = prompts.indexOf(request.messages[0].content)
    await ends[place - 1]?.promise
    await sleep(pause)
    const reply = replyTo(request)
    return new Response(reply.body.pipeThrough(new TransformStream({ flush: ends[place].resolve })), reply)
  }
}

async function ask({ fetch, origin = 'https://api.example' }, content, { stream = true, signal } = {}) {
  return (await fetch(origin + PATH, { method: 'POST', body: bodyOf(content, stream), signal })).text()
}

const askProvider = (provider, content) => provider.complete({ messages: [{ role: 'user', content }], tools: [] })

/** Starts the tasks together, and gives them in the order in which they finished. */
async function finishing(tasks, perform) {
  const finished = []
  await Promise.all(tasks.map((task) => perform(task).then(() => finished.push(task))))
  return finished
}

const TASKS = ['third', 'first', 'second']
const FINISHED = ['first', 'second', 'third']
const racing = (run) => finishing(TASKS, (task) => ask(run, task))
const heldByTime = ({ cassette }) => sessionOf(cassette).order.heldByTime

async function recorded(agent = racing, model = modelInOrder(FINISHED)) {
  const it = stubbed()
  await it.record(model, agent)
  return it
}

describe('parallel calls finish as they did', () => {
  test('for any agents, of streamed calls, plain calls and wrapped tools, and by events alone', async () => {
    const step = fc.record({ kind: fc.constantFrom('stream', 'plain', 'tool'), ms: fc.integer({ min: 0, max: 12 }) })
    const lanes = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 5 })
    const property = fc.asyncProperty(lanes, async (lanes) => {
      const agent = async (run) => {
        const tool = run.cassette.tool('work', (name) => sleep(Number.parseInt(name, 10)))
        const finished = []
        const work = async (steps, lane) => {
          for (const [i, { kind, ms }] of steps.entries()) {
            const name = `${ms} in ${lane}.${i}`
            await (kind === 'tool' ? tool(name) : ask(run, name, { stream: kind === 'stream' }))
            finished.push(name)
          }
        }
        await Promise.all(lanes.map(work))
        await ask(run, `Merge ${finished}`)
        return heldByTime(run).overdue
      }
      expect(await (await recorded(agent, slowModel)).replay(agent)).toBe(0)
    })
    await fc.assert(property, { seed: 12, numRuns: 60 })
  }, 60_000)

  test('with no timer at all', async () => {
    const it = await recorded()
    expect(await it.replay(async (run) => [await racing(run), heldByTime(run)])).toEqual([
      FINISHED,
      { settling: 0, overdue: 0 },
    ])
  })

  test('under fake timers', async () => {
    const it = await recorded()
    vi.useFakeTimers()
    onTestFinished(() => vi.useRealTimers())
    expect(await it.replay(racing)).toEqual(FINISHED)
  })

  test('at a speed that makes their delays equal', async () => {
    expect(await (await recorded()).replay(racing, { speed: 1e6 })).toEqual(FINISHED)
  })

  test('through replayProvider', async () => {
    const it = await recorded()
    const agent = ({ cassette }) => finishing(TASKS, (task) => askProvider(replayProvider(cassette), task))
    expect(await it.replay(agent)).toEqual(FINISHED)
  })

  test('through sockets', async () => {
    const { path } = await recorded()
    const post = (task) =>
      new Promise((resolve) => {
        request(`http://127.0.0.1:9${PATH}`, { method: 'POST' }, (reply) => reply.resume().on('end', resolve)).end(
          bodyOf(task, true),
        )
      })
    expect(await withCassette(path, {}, () => finishing(TASKS, post))).toEqual(FINISHED)
  })

  test('through the proxy', async () => {
    const agent = async ({ cassette }) => {
      const proxy = await proxyFor(sessionOf(cassette), { env: {} })
      return racing({ fetch, origin: proxy.url }).finally(proxy.close)
    }
    expect(await (await recorded()).replay(agent)).toEqual(FINISHED)
  })

  test('when the app saves the first result before it collects it', async () => {
    const file = join(tempDir(), 'result.txt')
    // Through a handle, since Node 26 does not list a small `writeFile` among its active resources.
    const save = (text) => open(file, 'w').then((handle) => handle.writeFile(text).finally(() => handle.close()))
    const agent = (run) => finishing(TASKS, (task) => ask(run, task).then((text) => task === 'first' && save(text)))
    expect(await (await recorded(agent)).replay(agent)).toEqual(FINISHED)
  })

  test('when the app is always at some file', async () => {
    const [it, file] = [await recorded(), join(tempDir(), 'log.txt')]
    let isLogging = true
    const log = async () => {
      while (isLogging) await writeFile(file, 'Still here.')
    }
    const logging = log()
    const finished = await it.replay(racing).finally(() => {
      isLogging = false
    })
    await logging
    expect(finished).toEqual(FINISHED)
  })

  test('when one lane does real work while the other runs ahead', async () => {
    const agent = (run) =>
      finishing(['worker', 'talker'], async (lane) => {
        await ask(run, lane)
        if (lane === 'worker') await sleep(60).then(() => ask(run, 'worked'))
        else for (const i of [1, 2, 3]) await ask(run, `talk ${i}`)
      })
    const model = modelInOrder(['worker', 'talker', 'talk 1', 'worked', 'talk 2', 'talk 3'])
    expect(await (await recorded(agent, model)).replay(agent)).toEqual(['worker', 'talker'])
  })

  test('when one is retried after a fault', async () => {
    const agent = (run) => {
      injectFault(run.cassette, { call: 2, kind: 503 })
      return finishing(TASKS, async (task) => (await ask(run, task)).includes('error') && ask(run, task))
    }
    expect(await (await recorded()).replay(agent)).toEqual(FINISHED)
  })

  test('when the app has every head before it reads a body', async () => {
    const agent = async (run) => {
      const replies = await Promise.all(
        TASKS.map((task) => run.post(bodyOf(task, false), `https://api.example${PATH}`)),
      )
      for (const reply of replies) await reply.text()
      return heldByTime(run).overdue
    }
    expect(await (await recorded(agent)).replay(agent)).toBe(0)
  })
})

test('an event on an open stream waits for the request that caused it', async () => {
  let channel
  const server = ({ method, body }) => {
    if (method === 'POST')
      return channel.enqueue(Buffer.from(`data: ${body}\n\n`)) ?? new Response(null, { status: 204 })
    const stream = new ReadableStream({
      start(controller) {
        channel = controller
      },
    })
    return new Response(stream, { headers: { 'content-type': 'text/event-stream' } })
  }
  const client = async ({ fetch, post }) => {
    const reader = (await fetch('https://api.example/events')).body.getReader()
    const seen = []
    for (const id of [1, 2, 3]) {
      const answer = reader.read().then(() => seen.push(`answer ${id}`))
      await sleep(5)
      seen.push(`request ${id}`)
      await Promise.all([post({ id }), answer])
    }
    await reader.cancel()
    return seen
  }
  const it = stubbed()
  const seen = await it.record(server, client)
  expect(seen.slice(0, 3)).toEqual(['request 1', 'answer 1', 'request 2'])
  expect(await it.replay(client)).toEqual(seen)
})

describe('a run in another order', () => {
  test('is not stuck, and waits out the grace only once', async () => {
    const twoRaces = async (run) => [await racing(run), await finishing(['a', 'b'], (task) => ask(run, task))]
    const it = await recorded(twoRaces, modelInOrder([...FINISHED, 'b', 'a']))
    await it.replay(async (run) => {
      for (const task of TASKS) await ask(run, task)
      const first = heldByTime(run).overdue
      for (const task of ['a', 'b']) await ask(run, task)
      expect(heldByTime(run).overdue - first).toBeLessThan(first)
    })
  })

  test('is let go by a miss, and by an abort', async () => {
    const it = await recorded()
    let held
    const missing = async (run) => {
      await Promise.all([ask(run, 'third'), ask(run, 'changed')])
      held = heldByTime(run).overdue
    }
    expect(await failureOf(it.replay(missing))).toContain('The user prompt changed')
    expect(held).toBe(0)

    const plain = await recorded((run) => finishing(TASKS, (task) => ask(run, task, { stream: false })))
    await plain.replay(async (run) => {
      await expect(ask(run, 'third', { stream: false, signal: AbortSignal.timeout(1) })).rejects.toThrow('timeout')
      await finishing(['first', 'second'], (task) => ask(run, task, { stream: false }))
      expect(heldByTime(run).overdue).toBe(0)
    })
  })

  test('never waits for a call that may go unused', async () => {
    const it = stubbed()
    const list = (run) => run.fetch('https://api.example/v1/models').then((reply) => reply.text())
    await it.record(
      (call) => (call.body ? slowModel(call) : Response.json([])),
      (run) => Promise.all([ask(run, '30'), list(run)]),
    )
    expect(await it.replay(async (run) => (await ask(run, '30')) && heldByTime(run).overdue)).toBe(0)
  })
})

describe('the file', () => {
  test('has no waits for a sequential run, even one that leaves its replies unread', async () => {
    const server = createServer((_, response) => response.end('{}')).listen(0, '127.0.0.1')
    onTestFinished(() => server.close().closeAllConnections())
    await new Promise((resolve) => server.on('listening', resolve))
    const path = join(tempDir(), 'run.yaml')
    await withCassette(path, { mode: 'record', capture: () => true }, async (cassette) => {
      for (const i of [1, 2, 3]) {
        await fetch(`http://127.0.0.1:${server.address().port}/${i}`)
        await cassette.tool('note', () => i)()
      }
    })
    expect(readCassette(path).entries.flatMap(({ waits = [] }) => waits)).toEqual([])
  })

  test('has a few waits for each of 400 parallel calls', async () => {
    const tasks = Array.from({ length: 400 }, (_, i) => `${(i * 37) % 100} ${i}`)
    const agent = (run) => finishing(tasks, (task) => ask(run, task))
    const it = stubbed()
    const finished = await it.record(slowModel, agent)
    expect(Math.max(...readCassette(it.path).entries.map(({ waits = [] }) => waits.length))).toBeLessThanOrEqual(4)
    expect(await it.replay(agent)).toEqual(finished)
  })

  test('is written again when calls end in another order, and not for other times alone', async () => {
    const it = stubbed()
    const recordWith = async (model) => {
      await it.record(model, (run) => finishing(['a', 'b'], (task) => ask(run, task)))
      return it.text()
    }
    const first = await recordWith(modelInOrder(['b', 'a']))
    expect(await recordWith(modelInOrder(['b', 'a'], 80))).toBe(first)
    expect(await recordWith(modelInOrder(['a', 'b']))).not.toBe(first)
  })
})

describe('checkHarness', () => {
  const harness = (collect) => async (cassette) => collect(await racing(cassette))
  const options = { variations: 'framing', seed: 1 }

  test('keeps the order except where a reply comes late, which shows a harness that depends on it', async () => {
    const { path } = await recorded()
    expect(await failureOf(checkHarness(path, harness(String), options))).toContain('the reply comes late')
    await checkHarness(
      path,
      harness((finished) => finished.sort()),
      options,
    )
  })
})
