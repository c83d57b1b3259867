// Where interception cannot work, `withCassette` must fail before any call, and each remedy that it names must work.
import { globSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, inject, test } from 'vitest'
import { startScriptedServer } from '../../src/index.ts'
import { ASK, echo, RECORD, workspace } from '../adapters/vitest/project.ts'

const project = workspace(inject('packed'))
const server = await startScriptedServer(echo)
afterAll(() => server.close())

const binary = (pattern) => globSync(join(import.meta.dirname, 'node_modules', pattern)).sort()[0]
const env = { MODEL_URL: server.url, DENO_NO_UPDATE_CHECK: '1' }
const AGENT = `
import { openCassette, withCassette, withScript } from 'respool'
import { ask } from './ask.js'
const ways = {
  withCassette: () => withCassette('cassettes/a.yaml', {}, () => ask('hi')),
  withScript: () => withScript(['scripted'], () => ask('hi')),
  async fetch() {
    const cassette = await openCassette('cassettes/a.yaml')
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'hi' }] })
    const response = await cassette.fetch(process.env.MODEL_URL + '/v1/chat/completions', { method: 'POST', body })
    const { choices } = await response.json()
    await cassette.close()
    return choices[0].message.content
  },
  proxy() {
    process.env.MODEL_URL = process.env.OPENAI_BASE_URL.replace(/\\/v1$/, '')
    return ask('hi')
  },
}
export const run = ways[process.env.WAY]`

describe.for([
  ['Bun', [binary('@oven/*/bin/bun'), 'main.js'], 'npx respool record'],
  ['Deno', [binary('@deno/*/deno'), 'run', '-A', 'main.js'], 'npx respool record'],
  [
    "Jest's sandbox",
    [process.execPath, '--experimental-vm-modules', '../node_modules/jest/bin/jest.js'],
    "testEnvironment: 'respool/jest-environment'",
  ],
])('under %s', ([name, command, remedy]) => {
  const fresh = (suffix) =>
    project(`${name.slice(0, 3)}-${suffix}`, {
      'ask.js': ASK,
      'agent.js': AGENT,
      'main.js': "import { run } from './agent.js'\nconsole.log(await run())",
      'a.test.js': "import { run } from './agent.js'\ntest('asks', async () => console.log(await run()))",
      'jest.config.json': '{ "transform": {} }',
    })

  test.for(['withCassette', 'withScript'])('%s is refused before any call', async (WAY) => {
    const [app, before] = [fresh(WAY), server.requests.length]
    const { code, output } = await app.run(command, { ...env, ...RECORD, WAY })
    expect(output).toMatch(new RegExp(`cannot intercept requests .*${name}`))
    expect(output).toContain(remedy)
    expect([code, server.requests.length, app.files()]).toEqual([1, before, {}])
  })

  // jest.test.ts has the remedy for Jest.
  test.skipIf(name.startsWith('Jest')).for(['fetch', 'proxy'])('the remedy "%s" records and replays', async (WAY) => {
    const [app, before] = [fresh(WAY), server.requests.length]
    for (const mode of ['record', 'replay']) {
      const variables = { ...env, WAY, RESPOOL_MODE: mode, OPENAI_BASE_URL: `${server.url}/v1` }
      const { code, output } = await (WAY === 'proxy'
        ? app.respool([mode, 'cassettes/a.yaml', '--', ...command], variables)
        : app.run(command, variables))
      expect(output).toContain('echo hi')
      expect([code, server.requests.length - before]).toEqual([0, 1])
    }
  })
})
