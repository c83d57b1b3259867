import { describe, expect, test } from 'vitest'
import { withScript } from '../../src/index.ts'
import { runMatchers } from '../../src/runner/assertions/matchers.ts'
import { FRAMEWORKS } from './frameworks.ts'
import { converse, SDKS, VARIANTS } from './official.ts'
import { serve } from './serve.ts'

expect.extend(runMatchers)

const asking = (city) => ({ reasoning: 'The tool knows.', toolCalls: [{ name: 'weather', arguments: { city } }] })

const CLIENTS = [
  ...[...SDKS, ...VARIANTS].map(([name, wire, open]) => [name, wire, (run) => converse(open(run))]),
  ...FRAMEWORKS,
]

describe.each(CLIENTS)('%s', (_, wire, client) => {
  test.each([true, false])('runs on a script, and the matchers read it, with stream: %s', async (stream) => {
    const network = await serve([])
    await withScript([asking('Bern'), asking('Chur'), 'Snow.'], async (run) => {
      expect(await client({ baseUrl: network.baseUrl(wire), prompt: 'Any snow?', stream })).toBe('Snow.')
      await expect(run).toHaveCalledTools(['weather', { name: 'weather', args: { city: 'Chur' } }])
      await expect(run).toStayWithin({ calls: 3, tokens: 100 })
      await expect(run).not.toStayWithin({ tokens: 30 })
      await expect(run).toKeepCachePrefix()
    })
    expect(network.requests).toEqual([])
  })
})
