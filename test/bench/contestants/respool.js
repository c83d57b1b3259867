import { join } from 'node:path'
import { withCassette } from '../../../dist/index.js'

export const record = ({ dir, origin }, run) =>
  withCassette(join(dir, 'run.yaml'), { mode: 'record' }, () => run(origin))

export const replay = ({ dir, origin }, run) => withCassette(join(dir, 'run.yaml'), {}, () => run(origin))
