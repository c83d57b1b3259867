import { onTestFinished } from 'vitest'
import { startScriptedServer } from '../../src/wire/scripted/server.ts'

/** A scripted server that stops when the test ends, if not before. */
export async function serve(script) {
  const server = await startScriptedServer(script)
  onTestFinished(server.close)
  return server
}
