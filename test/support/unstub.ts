// Files share a process, so what one has stubbed, or has made respool remember, must not reach the next.
import { afterAll, vi } from 'vitest'
import { standInsGiven } from '../../src/values/secrets/stand-ins.ts'

afterAll(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
  vi.unstubAllEnvs()
  vi.unstubAllGlobals()
  standInsGiven.clear()
})
