import { FetchInterceptor } from '@mswjs/interceptors/fetch/web'
import { expect, onTestFinished, test, vi } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { interceptedFetch } from '../../../src/transport/private-api/msw-fetch.ts'
import { live, MODEL } from '../servers.ts'
import { forwardingScope } from '../stub-scope.ts'

test("MSW's fetch goes on emitting requests, while the global one is left as it was", async () => {
  const [server, before] = [await live(), Object.getOwnPropertyDescriptor(globalThis, 'fetch')]
  const mswFetch = await interceptedFetch(async ({ request, controller }) =>
    controller.respondWith(new Response(await request.text())),
  )
  expect(Object.getOwnPropertyDescriptor(globalThis, 'fetch')).toEqual(before)
  expect(await (await mswFetch(server.origin, { method: 'POST', body: 'echo' })).text()).toBe('echo')
})

test('if it emits nothing, a recording is refused', async () => {
  const [server, scope] = [await live(), forwardingScope()]
  const apply = vi.spyOn(FetchInterceptor.prototype, 'apply').mockImplementation(() => {})
  onTestFinished(() => apply.mockRestore())
  await expect(intercept(scope, () => fetch(server.origin + MODEL))).rejects.toMatchObject({ code: 'unsupported' })
  expect([scope.refusals.length, server.requests]).toEqual([1, []])
})
