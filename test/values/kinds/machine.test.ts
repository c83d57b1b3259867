import { afterEach, expect, test, vi } from 'vitest'
import { stubbed } from '../../support/stubbed.ts'
import { echo, passes, say } from '../say.ts'

const machine = vi.hoisted(() => ({ host: '', os: '' }))
vi.mock('node:os', async (real) => ({ ...(await real()), hostname: () => machine.host, release: () => machine.os }))
afterEach(() => vi.unstubAllEnvs())

function on(host, os, zone) {
  Object.assign(machine, { host, os })
  vi.stubEnv('TZ', zone)
  return `Host: ${host}\nOS: Linux ${os}\n<timezone>${zone}</timezone>`
}

test("the host's name, its release and its zone follow the run", async () => {
  const { record, replay, text } = stubbed()
  await record(echo, say(on('desk-7.local', '6.8.0-45-generic', 'Europe/Oslo')))
  expect(text()).not.toMatch(/desk|generic|Oslo/)
  const facts = on('runner', '24.1.0', 'Asia/Tokyo')
  expect(await replay(say(facts))).toBe(facts)
  expect(await passes(replay(say(facts.replace('runner', 'db-prod-2'))))).toBe(false)
})

test('an ordinary word stays as it is, and so does a zone that is only named', async () => {
  const { record, text } = stubbed()
  on('ubuntu', '24.1.0', 'Europe/Oslo')
  await record(echo, say('Install 24.1.0 on ubuntu, and convert the times to Europe/Oslo.'))
  expect(text()).not.toContain('{{')
})
