import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { sessionOf } from '../../../src/engine/session-of.ts'
import { answering, connect, newPath, recordAndReplay, under } from '../../transport/channel/sockets.ts'

const SLOW = { timeout: 120_000 }
const append = (bytes) => ({ type: 'input_audio_buffer.append', audio: Buffer.alloc(bytes).toString('base64') })

/** Records a client that sends 600 bytes of audio, and replays it in a process of its own, where `send` may be used. */
async function replayAlone(onOpen) {
  const [server, path] = [await answering(() => [{ type: 'input_audio_buffer.speech_stopped' }]), newPath()]
  const url = `${server.origin}/v1/realtime?model=m`
  await under(path, 'record', async () => {
    const { send, until } = await connect(url)
    await until(1, send(append(600)))
  })
  await server.stop()
  const program = `
    import { withCassette } from '${new URL('../../../dist/index.js', import.meta.url)}'
    await withCassette(${JSON.stringify(path)}, { mode: 'replay' }, () => new Promise((resolve) => {
      const socket = new WebSocket('${url}')
      const send = () => socket.send('${JSON.stringify(append(300))}')
      socket.onopen = ${onOpen}
      socket.onmessage = ({ data }) => data.includes('speech_stopped') && socket.close(1000)
      socket.onclose = ({ code }) => resolve(console.log('closed', code))
    })).catch(({ code, message }) => console.log(code, message))`
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { env: {}, timeout: 60_000 })
}

test('a client that nothing could wake misses, and one with a timer may take its time', SLOW, async () => {
  const [stuck, slow] = await Promise.all([replayAlone('send'), replayAlone('() => setTimeout(send, 4500, send())')])
  expect(stuck.stdout).toMatch(/^closed 1008\nmiss The agent went silent.*call 2 of 2.*600 bytes.*only 300 bytes/s)
  expect(slow.stdout).toBe('closed 1000\n')
})

test('a timeout is not put down to a socket that has said everything', async () => {
  const server = await answering(() => ['b'])
  const { replayed } = await recordAndReplay(server, async (cassette) => {
    const { send, until } = await connect(server.origin)
    return until(1, send('a')).finally(() => sessionOf(cassette).noteTimeout())
  })
  expect(replayed).toEqual(['b'])
})
