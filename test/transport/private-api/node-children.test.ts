import { createServer } from 'node:net'
import { Worker } from 'node:worker_threads'
import { expect, test } from 'vitest'
import { flagsRefusedBy, listenNow } from '../../../src/transport/private-api/node-children.ts'
import { inNewProcess } from '../new-process.ts'

test('every way of starting a child takes the changed environment, even through a reference taken earlier', async () => {
  const output = await inNewProcess(`
    import { promisify } from 'node:util'
    import { beforeSpawn } from './src/transport/private-api/node-children.ts'
    const { exec, execSync } = process.getBuiltinModule('node:child_process')
    beforeSpawn(({ args, env, way }) => ({ SEEN: [args[1], env().GIVEN, way].join(' ') }))
    const options = { env: { GIVEN: 'a=b' } }
    console.log(execSync('echo $SEEN', options) + (await promisify(exec)('echo $SEEN', options)).stdout)`)
  expect(output).toBe('-c a=b sync\n-c a=b async')
})

test('a server has its loopback port at once', () => {
  const server = createServer()
  const port = listenNow(server)
  expect(server.address()).toMatchObject({ address: '127.0.0.1', port })
  server.close()
})

test('a Node that cannot bind at once is reported', () => {
  expect(() => listenNow({ address: () => null })).toThrow('respool relies on opening a loopback port')
})

test('the flags that a worker may not have are read from its error', () => {
  let error
  try {
    new Worker('', { eval: true, execArgv: ['--expose-gc', '--no-warnings', '--title=x'] })
  } catch (thrown) {
    error = thrown
  }
  expect(flagsRefusedBy(error).sort()).toEqual(['--expose-gc', '--title=x'])
})
