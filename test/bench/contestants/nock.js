import nock from 'nock'

const inMode =
  (mode) =>
  async ({ dir, origin }, run) => {
    nock.back.fixtures = dir
    nock.back.setMode(mode)
    const { nockDone } = await nock.back('run.json')
    const result = await run(origin)
    nockDone()
    return result
  }

export const record = inMode('record')
export const replay = inMode('lockdown')
