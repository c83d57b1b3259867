import { expect, onTestFinished, test } from 'vitest'
import { Guard } from '../../src/runner/guard.ts'
import { guardOutsideTests } from '../../src/runner/test-run.ts'
import { interception, scopeFor } from '../../src/transport/scope.ts'

/** What becomes of a POST that is made outside any test. A stub stands for the network. */
async function fateOf(address, body, options = {}) {
  const { fallback } = interception
  onTestFinished(() => void Object.assign(interception, { fallback }))
  const guard = new Guard({ mode: 'replay', ...options }, 'outside any test', '')
  await guardOutsideTests(guard)
  const call = { method: 'POST', url: new URL(address), headers: () => new Headers(), body, signal: null }
  const reply = await scopeFor(undefined, call.url)?.handle(call, async () => new Response('sent'))
  expect(guard.failure).toBeUndefined()
  return (await reply?.text()) ?? 'passed through'
}

test('an export that is flushed outside any test stays offline in a replay, and only then', async () => {
  const [url, spans] = ['https://collector.example/v1/traces', '{"resourceSpans":[]}']
  expect(await fateOf(url, spans)).toBe('{}')
  expect(await fateOf(url, '{"query":"slow"}')).toBe('sent')
  expect(await fateOf(url, spans, { mode: 'record' })).toBe('passed through')
  expect(await fateOf(url, spans, { passThrough: [/collector/] })).toBe('passed through')
})
