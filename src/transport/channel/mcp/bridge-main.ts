// What `cassette.mcp` has a client run: node bridge-main.js <the cassette's origin> <command> <arguments…>
import { messageOf } from '../../../core/errors.ts'
import { linkTo, runBridge } from './bridge.ts'

const [origin = '', ...command] = process.argv.slice(2)
try {
  process.exitCode = await runBridge(command, await linkTo(origin))
} catch (error) {
  console.error(messageOf(error))
  process.exitCode = 2
}
