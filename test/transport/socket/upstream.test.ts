import { expect, test } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { earlierFetch, nodeHttp, post } from '../clients.ts'
import { certificate, MODEL, serve } from '../servers.ts'
import { forwardingScope } from '../stub-scope.ts'

test('forwarding checks the certificate as the client would', async () => {
  const server = await serve((response) => response.end('live'), certificate())
  await intercept(forwardingScope(), async () => {
    await expect(post(nodeHttp, server.origin + MODEL)).rejects.toMatchObject({ code: 'DEPTH_ZERO_SELF_SIGNED_CERT' })
    await expect(earlierFetch(server.origin + MODEL)).rejects.toThrow('fetch failed')
    expect(await post(nodeHttp, server.origin + MODEL, { rejectUnauthorized: false })).toBe('live')
  })
})
