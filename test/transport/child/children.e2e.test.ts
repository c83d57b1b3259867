import { exec, execFileSync, execSync, fork, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { SHARE_ENV, Worker } from 'node:worker_threads'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { openCassette, withCassette } from '../../../src/index.ts'
import { watch } from '../../support/processes.ts'
import { inNewProcess, REPO } from '../new-process.ts'
import { ask, BODY, CURL, fileWith, model, NODE, printing, recordAndReplay, run } from './programs.ts'

const RECORD = { mode: 'record' }
const message = async (emitter) => (await once(emitter, 'message'))[0]
const posting = (expression) => `${expression}.then((it) => require('worker_threads').parentPort.postMessage(it))`
const contentOf = (reply) => JSON.parse(reply).choices[0].message.content
const starting = (how, ...args) => `require('child_process').${how}(...${JSON.stringify(args)})`
const becoming = (command, env = 'undefined') =>
  `process.execve('/bin/sh', ['sh', '-c', ${JSON.stringify(command)}], ${env})`

const askHere = (prompt) => new Function(`return ${ask(JSON.stringify(prompt))}`)()

/** Records one call of this process, since an empty recording is refused, and then runs `fn`. */
const inRecording = (path, fn) => withCassette(path, RECORD, (cassette) => askHere('mine').then(() => fn(cassette)))

const PYTHON = `import os, urllib.request as u
print(u.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', b'${BODY}').read().decode())`
const overHttp = (base) =>
  `require('http').request('${base}/chat/completions', { method: 'POST' }, (it) => it.pipe(process.stdout)).end('${BODY}')`

/** Each takes the model's base URL, and gives the reply. */
const WAYS = {
  spawn: async () => (await text(spawn(NODE, ['-e', printing(ask())]).stdout)).trim(),
  exec: async () => (await promisify(exec)(`"${NODE}" ${fileWith(printing(ask()))}`)).stdout.trim(),
  fork: () => message(fork(fileWith(`${ask()}.then((it) => process.send(it))`), { execArgv: [] })),
  curl: () => run('sh', ['-c', CURL]).then(contentOf),
  Python: () => run('python3', ['-c', PYTHON]).then(contentOf),
  'a base URL in the code, with an empty environment': (base) =>
    run(NODE, ['-e', printing(ask('"hi"', `'${base}'`))], { env: {} }),
  'node:http': (base) => run(NODE, ['-e', overHttp(base)]).then(contentOf),
  "the vendor's SDK": (base) => {
    const client = `new (require('openai').OpenAI)({ baseURL: '${base}', apiKey: 'test-key' })`
    const call = `${client}.chat.completions.create(${BODY}).then((it) => it.choices[0].message.content)`
    return run(NODE, ['-e', printing(call)], { cwd: REPO })
  },
  'a base URL that a shell puts into the arguments': () =>
    run('sh', ['-c', `"${NODE}" ${fileWith(printing(ask('"hi"', 'process.argv[2]')))} "$OPENAI_BASE_URL"`]),
  'a grandchild that the child waits for synchronously': () =>
    run(NODE, ['-e', starting('execSync', CURL, { stdio: 'inherit' })]).then(contentOf),
  'a grandchild with a base URL of its own': (base) => {
    const code = starting('spawn', '/bin/sh', ['-c', CURL], { stdio: 'inherit', env: { OPENAI_BASE_URL: base } })
    return run(NODE, ['-e', code], { env: {} }).then(contentOf)
  },
  'a program that replaces a Node child': () => run(NODE, ['-e', becoming(CURL)]).then(contentOf),
  'a program that replaces a Node child, with an empty environment': () =>
    run(NODE, ['-e', becoming(CURL, '{}')]).then(contentOf),
  'Node in place of a Node child': (base) =>
    run(NODE, ['-e', becoming(`exec "${NODE}" ${fileWith(printing(ask('"hi"', `'${base}'`)))}`)]),
  'a worker': () => message(new Worker(fileWith(posting(ask())))),
  'a worker with eval and SHARE_ENV': () => message(new Worker(posting(ask()), { eval: true, env: SHARE_ENV })),
  'a worker of a worker': () => {
    const inner = `new (require('worker_threads').Worker)(${JSON.stringify(posting(ask()))}, { eval: true })`
    return message(
      new Worker(posting(`require('events').once(${inner}, 'message').then(([it]) => it)`), { eval: true }),
    )
  },
  'a child of a worker': () => {
    const output = `require('stream/consumers').text(${starting('spawn', 'sh', ['-c', CURL])}.stdout)`
    return message(new Worker(posting(output), { eval: true })).then(contentOf)
  },
  'a worker of a child': () =>
    run(NODE, ['-e', `new (require('worker_threads').Worker)(${JSON.stringify(printing(ask()))}, { eval: true })`]),
}

describe('a child in a cassette', () => {
  test.for(Object.keys(WAYS))('is recorded and replayed: %s', async (way) => {
    const server = await model()
    expect(await recordAndReplay(server, () => WAYS[way](server.base))).toBe('echo hi')
    expect(readFileSync(server.path, 'utf8')).toContain(`${server.base}/chat/completions`)
    expect(Object.keys(server.requests[0].headers).filter((name) => name.startsWith('respool'))).toEqual([])
  })

  test('shares the file, the Report, the masks and the variables', async () => {
    const server = await model()
    const agent = async (cassette) => {
      const order = cassette.variable('order', `A-${Math.random()}`)
      cassette.mask('time', /took [\d.]+/)
      await askHere('mine')
      const reply = await run(NODE, ['-e', printing(ask(`'${order} took ' + Math.random()`))])
      expect(reply).toContain(order)
      return JSON.stringify(await cassette.report()).match(/echo mine|echo \{\{order/g)
    }
    expect(new Set(await recordAndReplay(server, agent))).toEqual(new Set(['echo mine', 'echo {{order']))
  })

  test('is kept apart from the children of a cassette that runs at the same time', async () => {
    const { path } = await model()
    const all = (mode) =>
      Promise.all(
        ['one', 'two'].map((word) =>
          withCassette(`${path}.${word}.yaml`, { mode }, () => run('sh', ['-c', CURL.replace('"hi"', `"${word}"`)])),
        ),
      )
    await all('record')
    expect((await all('replay')).map(contentOf)).toEqual(['echo one', 'echo two'])
    expect(readFileSync(`${path}.one.yaml`, 'utf8')).not.toContain('echo two')
  })

  test('is recorded from the base URL in its own environment', async () => {
    const [own, usual] = [await model(), await model()]
    await recordAndReplay(own, () => run('/bin/sh', ['-c', CURL], { env: { OPENAI_BASE_URL: own.base } }))
    expect(usual.requests).toEqual([])
  })

  test("is replayed when the vendor's host is written in its code", async () => {
    const server = await model()
    await withCassette(server.path, RECORD, WAYS.spawn)
    // Only a replay is tried, and the look-up of the name is made to fail.
    const noNetwork = `require('dns').lookup = () => process.exit(9);`
    const code = noNetwork + printing(ask('"hi"', '"https://model.invalid/v1"'))
    expect(await withCassette(server.path, {}, () => run(NODE, ['-e', code], { env: {} }))).toBe('echo hi')
  })

  test.for(['Node', 'curl'])('fails the run with the explanation when %s swallows a miss', async (program) => {
    const server = await model()
    await withCassette(server.path, RECORD, WAYS.curl)
    const command = program === 'Node' ? [NODE, ['-e', ask('"bye"')]] : ['sh', ['-c', CURL.replace('"hi"', '"bye"')]]
    const replay = withCassette(server.path, {}, () => run(...command))
    await expect(replay).rejects.toMatchObject({ code: 'miss', message: expect.stringContaining('bye') })
    expect(server.requests).toHaveLength(1)
  })

  test('fails the run when it swallows the refusal of HTTP/2', async () => {
    const server = await model()
    const request = `require('http2').connect('${server.url}').on('error', () => {}).request({ ':path': '/v1/chat/completions' })`
    const recording = withCassette(server.path, RECORD, () => run(NODE, ['-e', `try { ${request} } catch {}`]))
    await expect(recording).rejects.toThrow('HTTP/2')
  })

  test('gets dummy keys on replay only, as do its own children', async () => {
    const server = await model()
    vi.stubEnv('OPENAI_API_KEY', 'a-real-key-123')
    const grandchild = starting('execSync', 'echo $ANTHROPIC_API_KEY', { env: {}, stdio: 'inherit' })
    const agent = () =>
      WAYS.curl().then(() => run(NODE, ['-e', `console.log(process.env.OPENAI_API_KEY); ${grandchild}`]))
    expect(await withCassette(server.path, RECORD, agent)).toBe('a-real-key-123')
    expect(await withCassette(server.path, {}, agent)).toBe('respool-dummy-key\nrespool-dummy-key')
  })

  test("passes dummy keys to a program that replaces it, Codex's own among them", async () => {
    const server = await model()
    const agent = () => WAYS.curl().then(() => run(NODE, ['-e', becoming('echo $OPENAI_API_KEY $CODEX_API_KEY', '{}')]))
    expect(await withCassette(server.path, RECORD, agent)).toBe('')
    expect(await withCassette(server.path, {}, agent)).toBe('respool-dummy-key respool-dummy-key')
  })

  test('keeps a base URL that it chose for its replacement in a recording, and loses it in a replay', async () => {
    const [server, chosen] = [await model(), await model()]
    const launcher = () => run(NODE, ['-e', becoming(CURL, `{ OPENAI_BASE_URL: '${server.base}' }`)])
    await inRecording(chosen.path, launcher)
    expect([server.requests.length, chosen.requests.length]).toEqual([1, 1])
    await expect(withCassette(chosen.path, {}, launcher)).rejects.toMatchObject({ code: 'miss' })
    expect(server.requests).toHaveLength(1)
  })

  test('may show its environment to the model', async () => {
    const server = await model()
    const agent = async () => {
      const shown = await run('sh', ['-c', 'env | grep -v _KEY= | sort'], { env: { PATH: process.env.PATH } })
      const reply = await askHere(shown)
      expect(shown).toContain('OPENAI_BASE_URL=http://127.0.0.1:')
      expect(reply).toBe(`echo ${shown}`)
    }
    await recordAndReplay(server, agent)
    expect(readFileSync(server.path, 'utf8')).not.toContain('preload.cjs')
  })

  test.for(['Node', 'curl'])('is refused once its cassette has closed, also inside the next: %s', async (program) => {
    const server = await model()
    const late = `read line; ${program === 'curl' ? CURL : `"${NODE}" ${fileWith(printing(ask()))}`}`
    const child = await withCassette(server.path, RECORD, async () => {
      await WAYS.curl()
      return watch(spawn('sh', ['-c', late]))
    })
    await withCassette(server.path, {}, async () => {
      child.child.stdin.end('\n')
      expect((await child.done).stdout).toContain('is closed')
      await WAYS.curl()
    })
    expect(server.requests).toHaveLength(1)
  })
})

describe("a child's other HTTP", () => {
  async function site() {
    let hits = 0
    const server = createServer((_, response) => response.end(`hit ${++hits}`)).listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => void server.close().closeAllConnections())
    const url = `http://127.0.0.1:${server.address().port}`
    return (path) => run(NODE, ['-e', printing(`fetch('${url}${path}').then((it) => it.text())`)])
  }

  test('passes through, unless `capture` asks for it', async () => {
    const [{ path }, get] = [await model(), await site()]
    const capture = (url) => (url.pathname === '/search' ? true : undefined)
    const agent = async () => [await get('/search'), await get('/health')]
    expect(await withCassette(path, { ...RECORD, capture }, agent)).toEqual(['hit 1', 'hit 2'])
    expect(await withCassette(path, { capture }, agent)).toEqual(['hit 1', 'hit 3'])
    expect(await inRecording(path, agent)).toEqual(['hit 4', 'hit 5'])
    expect(readFileSync(path, 'utf8')).not.toContain('hit')
  })

  test.for(['spawn', 'curl'])('includes a model call that `capture` lets pass: %s', async (way) => {
    const server = await model()
    for (const mode of ['record', 'replay']) {
      await withCassette(server.path, { mode, capture: () => false }, async (cassette) => {
        await cassette.tool('entry', () => 1)()
        expect(await WAYS[way]()).toBe('echo hi')
      })
    }
    expect(server.requests).toHaveLength(2)
  })
})

describe('a synchronous child', () => {
  const SYNC = {
    spawnSync: () => spawnSync(NODE, ['-e', printing(ask())]).stdout,
    execSync: () => execSync(CURL),
    execFileSync: (base) => execFileSync(NODE, ['-e', overHttp(base)], { env: {} }),
    'cassette.env()': async (_, cassette) => execSync(CURL, { env: { ...process.env, ...(await cassette.env()) } }),
  }

  test.for(Object.keys(SYNC))('is told why its model call fails, and fails the run: %s', async (way) => {
    const server = await model()
    let output
    const recording = withCassette(server.path, RECORD, async (cassette) => {
      output = String(await SYNC[way](server.base, cassette))
    })
    await expect(recording).rejects.toThrow(/synchronous child process: POST .*\/chat\/completions/)
    expect(output).toContain('Start the child with spawn')
    expect(server.requests).toEqual([])
    expect(existsSync(server.path)).toBe(false)
  })

  test('trusts the HTTPS proxy that tells it so', async () => {
    const server = await model()
    const { host } = new URL(server.url)
    let output
    const recording = withCassette(server.path, { ...RECORD, hosts: [host] }, () => {
      output = String(execSync(`curl -sS https://${host}/v1/chat/completions -d '${BODY}' --max-time 60`))
    })
    await expect(recording).rejects.toThrow(`synchronous child process: POST https://${host}`)
    expect(output).toContain('Start the child with spawn')
  })
})

describe('a child that calls no model', () => {
  const SELF = 'JSON.stringify([process.env, process.execArgv, process.argv])'
  const selves = async () => {
    const env = { NODE_OPTIONS: '--stack-trace-limit=7', OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' }
    const { status, stdout, stderr } = spawnSync(NODE, ['-e', `console.log(${SELF}); process.exitCode = 3`], { env })
    const worker = new Worker(posting('Promise.resolve([{ ...process.env }, process.execArgv])'), { eval: true })
    const seen = await message(worker)
    return [
      status,
      `${stdout}`,
      `${stderr}`,
      await run(NODE, ['-p', SELF], { env: {} }),
      seen,
      worker instanceof Worker,
    ]
  }

  test('sees in Node the environment and the flags that it was given', async () => {
    const { path } = await model()
    expect(await inRecording(path, selves)).toEqual(await selves())
  })

  test("starts under Node's permission model", async () => {
    const { path } = await model()
    expect(await inRecording(path, () => run('sh', ['-c', `"${NODE}" --permission -p 1+1`]))).toContain('2')
  })

  test('has a pid at once, and gets signals', async () => {
    const { path } = await model()
    await inRecording(path, async () => {
      const child = spawn('sleep', ['60'])
      expect(child.pid).toBeGreaterThan(1)
      child.kill('SIGINT')
      expect(await once(child, 'exit')).toEqual([null, 'SIGINT'])
    })
  })

  test('is left alone in a wrapped tool', async () => {
    const { path } = await model()
    const outside = await run('env')
    expect(await withCassette(path, RECORD, (cassette) => cassette.tool('env', () => run('env'))())).toBe(outside)
  })

  test('leaves nothing that keeps the process alive, and a cassette with no child opens no port', async () => {
    const { path } = await model()
    const output = await inNewProcess(`
      import { execFile, execSync } from 'node:child_process'
      import { once } from 'node:events'
      import { withCassette } from './dist/index.js'
      const ports = () => process.report.getReport().libuv.filter(({ type }) => type === 'tcp').length
      process.on('warning', console.log)
      await withCassette(${JSON.stringify(path)}, { mode: 'record' }, async (cassette) => {
        await cassette.tool('entry', () => 1)()
        console.log(ports())
        execSync('true')
        await once(execFile('true'), 'close')
        console.log(ports())
      })`)
    expect(output).toBe('0\n2')
  })
})

test('a worker keeps the flags of a process that also has some which a worker may not be given', async () => {
  const { path } = await model()
  const worker = `new (require('worker_threads').Worker)('console.log(process.execArgv[0])', { eval: true })`
  const body = `(cassette) => cassette.tool('entry', () => 1)().then(() => void ${worker})`
  const code = `require('${REPO}/dist/index.js').withCassette(${JSON.stringify(path)}, { mode: 'record' }, ${body})`
  expect(await run(NODE, ['--expose-gc', '--no-warnings', fileWith(code)])).toBe('--no-warnings')
})

describe('cassette.env()', () => {
  test.for(['Node', 'curl'])('sends %s to a cassette that is not the current one', async (program) => {
    const server = await model()
    for (const mode of ['record', 'replay']) {
      const cassette = await openCassette(server.path, { mode })
      const env = { PATH: process.env.PATH, ...(await cassette.env()) }
      const start = () =>
        program === 'Node' ? run(NODE, ['-e', printing(ask())], { env }) : run('sh', ['-c', CURL], { env })
      const output = mode === 'record' ? start() : inRecording(`${server.path}.other.yaml`, start)
      expect(await output).toContain('echo hi')
      expect(env.OPENAI_API_KEY).toBe(mode === 'replay' ? 'respool-dummy-key' : undefined)
      await cassette.close()
    }
    expect(server.requests.map(({ messages }) => messages[0].content)).toEqual(['hi', 'mine'])
  })
})

test('a child that opens a cassette of its own keeps its calls', async () => {
  const server = await model()
  const inner = `${server.path}.inner.yaml`
  const code = `require('./dist/index.js').withCassette(${JSON.stringify(inner)}, { mode: 'record' }, () => ${ask('"inner"')})`
  await withCassette(server.path, RECORD, () =>
    run(NODE, ['-e', `${code}.then(() => ${ask('"outer"')})`], { cwd: REPO }),
  )
  const [own, outer] = [inner, server.path].map((path) => readFileSync(path, 'utf8'))
  expect(own).toContain(`${server.base}/chat/completions`)
  expect([own, outer].map((it) => ['echo inner', 'echo outer'].map((word) => it.includes(word)))).toEqual([
    [true, false],
    [false, true],
  ])
})
