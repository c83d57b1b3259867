import { expect, test } from 'vitest'
import { LIMITS } from '../../../src/core/limits.ts'
import { callOf } from '../../../src/transport/http/message.ts'

test('an endless request body is refused at the limit and cancelled, and the error leaves out the query', async () => {
  const chunk = new Uint8Array(LIMITS.bodyBytes / 64)
  let cancelled = false
  const body = new ReadableStream({
    pull: (controller) => controller.enqueue(chunk),
    cancel() {
      cancelled = true
    },
  })
  const url = new URL('http://127.0.0.1/upload?key=dummy')
  const reading = callOf(new Request(url, { method: 'POST', body, duplex: 'half' }), url, null)
  await expect(reading).rejects.toThrow('The body sent to http://127.0.0.1/upload is over 256 MiB.')
  expect(cancelled).toBe(true)
})
