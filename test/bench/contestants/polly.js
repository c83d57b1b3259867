import FetchAdapter from '@pollyjs/adapter-fetch'
import core from '@pollyjs/core'
import FsPersister from '@pollyjs/persister-fs'

// The fetch adapter is Polly's fastest, and works in Node though it warns that it is meant for browsers.
const inMode =
  (mode) =>
  async ({ dir, origin }, run) => {
    const polly = new core.Polly('run', {
      mode,
      adapters: [FetchAdapter],
      persister: FsPersister,
      persisterOptions: { fs: { recordingsDir: dir } },
      recordIfMissing: false,
      matchRequestsBy: { headers: false },
      logLevel: 'silent',
    })
    const result = await run(origin)
    await polly.stop()
    return result
  }

export const record = inMode('record')
export const replay = inMode('replay')
