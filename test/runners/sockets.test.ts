import { expect, inject, test } from 'vitest'
import { RECORD, workspace } from '../adapters/vitest/project.ts'
import { answering } from '../transport/channel/sockets.ts'
import { jest, nodeTest, projectOf, vitest } from './runners.ts'

const projects = workspace(inject('packed'))

test.for([vitest, jest, nodeTest])(
  "$name's timeout names the message that a socket's client left out",
  async (runner) => {
    const server = await answering((text) => (text.includes('response.create') ? [{ type: 'response.done' }] : []))
    const file = (messages, timeout) => `
import { test } from 'RUNNER'
test('talks', ${runner === nodeTest ? `{ timeout: ${timeout} }, ` : ''}async ({ cassette }) => {
  const socket = new WebSocket('${server.origin}/v1/realtime?model=m')
  await new Promise((resolve) => (socket.onopen = resolve))
  for (const type of ${JSON.stringify(messages)}) socket.send(JSON.stringify({ type }))
  const heartbeat = setInterval(() => {}, 50)
  await new Promise((resolve) => (socket.onmessage = socket.onclose = resolve))
  clearInterval(heartbeat)
}${runner === nodeTest ? '' : `, ${timeout}`})`
    const app = projectOf(projects, runner, 'silent', {
      'a.test.js': file(['session.update', 'response.create'], 60_000),
    })
    expect(await app.test([], RECORD)).toMatchObject({ code: 0 })
    app.add({ 'a.test.js': file(['session.update'], 6000) })
    const { message } = (await app.test()).tests.talks
    expect(message).toMatch(/The test timed out\.\s+The agent went silent.*Next it would have sent.*response\.create/s)
  },
)
