// node run-agent.js <ways, with commas> [cassette]: prints what the agent got. With PAUSE set, it then says "paused",
// and keeps the cassette open until the file of that name exists.
import { existsSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { agent } from './agent.js'

const [ways, path] = process.argv.slice(2)
const { PAUSE, RESPOOL_LEARN_DIR } = process.env

async function run(cassette) {
  console.log(await agent(ways.split(','), cassette))
  // Under `respool learn`, only the last, strict run pauses.
  if (!PAUSE || RESPOOL_LEARN_DIR) return
  console.log('paused')
  while (!existsSync(PAUSE)) await setTimeout(10)
}

if (path) {
  const { withCassette } = await import('../../dist/index.js')
  await withCassette(path, { masks: { duration: /\d+ms/ }, ignore: ['metadata'] }, run)
} else await run()
