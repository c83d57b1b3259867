import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { ResponseBodyQueue } from '../../src/engine/response-body.ts'

const chunks = (from, count) => Array.from({ length: count }, (_, i) => Uint8Array.of(from + i))

function fed(count, ending) {
  const feed = new ResponseBodyQueue(null)
  feed.push(chunks(0, count))
  feed.finish(ending)
  return feed
}

test('however reads, releases and late chunks interleave, every chunk arrives once and in order', async () => {
  const step = fc.constantFrom('push', 'read', 'read', 'read', 'settle', 'release')
  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), async (steps) => {
    const feed = new ResponseBodyQueue(null)
    const reads = []
    let reader = feed.stream.getReader()
    let pushed = 0
    for (const action of steps) {
      if (action === 'push') feed.push(chunks(3 * pushed++, 3))
      else if (action === 'read') reads.push(reader.read())
      else if (reads.length <= 3 * pushed) {
        await Promise.all(reads)
        if (action === 'release') reader = reader.releaseLock() ?? feed.stream.getReader()
      }
    }
    feed.finish()
    const first = (await Promise.all(reads)).flatMap(({ value = [] }) => [...value])
    reader.releaseLock()
    const rest = await Array.fromAsync(feed.stream.pipeThrough(new TransformStream()), ([byte]) => byte)
    expect([...first, ...rest]).toEqual([...Array(3 * pushed).keys()])
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test('iterating uses the body, delivers what came before a failure, and unlocks', async () => {
  const response = new Response(fed(200, { error: new Error('Reset') }).stream)
  const seen = []
  const read = async () => {
    for await (const [byte] of response.body) seen.push(byte)
  }
  await expect(read()).rejects.toThrow('Reset')
  expect([seen.length, response.bodyUsed, response.body.locked]).toEqual([200, true, false])
})

test('an abort between two reads is raised by the next', async () => {
  const control = new AbortController()
  const feed = new ResponseBodyQueue(control.signal)
  feed.push(chunks(0, 200))
  const read = async () => {
    for await (const [byte] of feed.stream) if (byte === 100) control.abort(new Error('Stop'))
  }
  await expect(read()).rejects.toThrow('Stop')
})

test('leaving a loop cancels the body, and a released reader reads no more', async () => {
  const feed = fed(200)
  const gone = new Promise((resolve) => feed.onGone(resolve))
  for await (const [byte] of feed.stream) if (byte === 100) break
  await gone
  const reader = fed(200).stream.getReader()
  for (let i = 0; i < 100; i++) await reader.read()
  reader.releaseLock()
  await expect(reader.read()).rejects.toThrow(TypeError)
})
