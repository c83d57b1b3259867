// A global set-up. Tests start Node some thousand times, and with one cache each module is compiled once.
import { join } from 'node:path'

export function setup() {
  process.env.NODE_COMPILE_CACHE = join(import.meta.dirname, '../../node_modules/.cache/compiled')
}
