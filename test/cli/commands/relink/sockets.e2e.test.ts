import { expect, test } from 'vitest'
import { configWith, RECORD, workspace } from '../../../adapters/vitest/project.ts'
import { answering } from '../../../transport/channel/sockets.ts'

const project = workspace()
const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi.' }] }]
const SOCKETS = {
  responses: ['/v1/responses', (input) => ({ type: 'response.create', model: 'm', input })],
  realtime: ['/v1/realtime?model=m', (instructions) => ({ type: 'session.update', session: { instructions } })],
  live: [
    '/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent',
    (text) => ({ setup: { model: 'm', systemInstruction: { parts: [{ text }] } } }),
  ],
}

test('cassettes of sockets that open alike follow their first message', { timeout: 400_000 }, async () => {
  const server = await answering(() => [{ type: 'response.completed', response: { status: 'completed', output } }])
  const file = (titles) => `
    import { appendFileSync } from 'node:fs'
    import { test } from 'respool/vitest'
    const talking = (path, message) => async ({ cassette }) => {
      const socket = new WebSocket('${server.origin}' + path)
      socket.onopen = () => socket.send(JSON.stringify(message))
      await new Promise((resolve) => (socket.onmessage = socket.onclose = resolve))
    }
    appendFileSync('runs.txt', '.')
    ${Object.entries(SOCKETS)
      .flatMap(([name, [path, message]]) =>
        titles.map(
          (title, i) => `test('${name}-${title}', talking('${path}', ${JSON.stringify(message(`ask ${i}`))}))`,
        ),
      )
      .join('\n')}`
  const config = configWith('', "pool: 'threads', isolate: false, maxWorkers: 1")
  const app = project('sockets', { 'vitest.config.js': config, 'a.test.js': file(['a', 'b', 'c', 'd']) })
  expect(await app.vitest([], RECORD)).toMatchObject({ code: 0 })
  await server.stop()
  app.write({ 'a.test.js': file(['z', 'y', 'x', 'w']), 'runs.txt': '' })
  const relinked = await app.respool(['relink', '--', ...app.vitestCommand()])
  expect(relinked.code, relinked.output).toBe(0)
  expect(app.read('runs.txt').length).toBeLessThanOrEqual(3)
  expect(await app.vitest([])).toMatchObject({ code: 0 })
})
