// Points the SDKs at loopback. A replay needs no server there; a recording gets the scripted one.
// Take this file out of vitest.config.ts to record from the real providers.
import { startScriptedServer } from 'respool'
import { scriptedModel } from './scripted-model.ts'

export default async function setup() {
  const isRecording = (process.env.RESPOOL_MODE || 'replay') !== 'replay'
  const server = isRecording ? await startScriptedServer(scriptedModel) : undefined
  for (const provider of ['OPENAI', 'ANTHROPIC']) {
    process.env[`${provider}_BASE_URL`] = `${server?.url ?? 'http://127.0.0.1:1'}/v1`
    if (server) process.env[`${provider}_API_KEY`] = 'scripted'
  }
  return () => server?.close()
}
