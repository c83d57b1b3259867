// The apps that recorded these cassettes, and that replay them. Each `run` gives what the app got.
import { isUtf8 } from 'node:buffer'
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { httpProvider, readCompletion, runAgent, withCassette } from '../../../src/index.ts'

export const cassettePath = (name) => join(import.meta.dirname, 'cassettes', `${name}.yaml`)
export const expectedPath = (name) => join(import.meta.dirname, 'expected', `${name}.json`)

/** The folders of one run, made in `dir`. */
export function makeFolders(dir) {
  const [root, home, tmp] = ['project', 'home', 'scratch'].map((name) => join(realpathSync(dir), name))
  for (const folder of [root, home, tmp]) mkdirSync(folder)
  return { root, home, tmp, tmp1: mkdtempSync(join(tmp, 'work-')), tmp2: mkdtempSync(join(tmp, 'work-')) }
}

/** The environment that a run needs. */
export const envOf = ({ values, secrets }) => ({ HOME: values.home, TMPDIR: values.tmp, SHOP_TOKEN: secrets?.env })

/** `world` has the run's `values` and `secrets`, the `origin` to call, and `setDay(iso)` to move the clock. */
export function play(name, mode, world) {
  const { run, options } = scenarios[name]
  world.setDay(world.values.today)
  const all = { mode, root: world.values.root, capture: () => true, ...options }
  return withCassette(cassettePath(name), all, async (cassette) => {
    const got = await run(world, cassette)
    return { got, report: await cassette.report() }
  })
}

/** Puts `<name>` for each of the run's values, so that runs can be compared with no help from respool. */
export function marked(got, values) {
  const longestFirst = Object.entries(values).sort(([, a], [, b]) => String(b).length - String(a).length)
  const mark = (text) => longestFirst.reduce((done, [name, value]) => done.replaceAll(value, `<${name}>`), text)
  return JSON.parse(mark(JSON.stringify(got, (_key, value) => (value === values.customer ? `number ${value}` : value))))
}

const JSON_TYPE = { 'content-type': 'application/json' }
const SSE_TYPE = { 'content-type': 'text/event-stream' }
const HEADERS = ['content-type', 'content-disposition', 'link', 'location', 'x-build']
const BINARY = Buffer.from([0, 255, 254, 1, 128, 10, 13])
const RULES = Array.from({ length: 24 }, (_, i) => `Rule ${i + 1}: keep shelf ${i + 1} in order.`).join('\n')
const PATH = { type: 'object', properties: { path: { type: 'string' } } }

const user = (content) => ({ role: 'user', content })
const shown = (bytes) => (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') })
const failure = (error) => ({ failed: error.name })

function post(url, body, init = {}) {
  return fetch(url, { method: 'POST', body: JSON.stringify(body), ...init, headers: { ...JSON_TYPE, ...init.headers } })
}

async function received(sent) {
  const response = await sent
  const headers = Object.fromEntries([...response.headers].filter(([name]) => HEADERS.includes(name)))
  const chunks = []
  const end = await (async () => {
    for await (const chunk of response.body ?? []) chunks.push(chunk)
  })().catch(failure)
  return { status: response.status, headers, body: shown(Buffer.concat(chunks)), ...end }
}

async function inTurn(items, step) {
  const results = []
  for (const item of items) results.push(await step(item))
  return results
}

// The requests are written out, so that they stay the same whatever `httpProvider` comes to send.
const WIRES = {
  'openai-chat': {
    path: () => '/v1/chat/completions',
    body: (prompt, stream, more) => ({ model: 'm', stream, messages: [user(prompt), ...more] }),
    answer: ({ id, name, arguments: args }, content) => [
      {
        role: 'assistant',
        tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(args) } }],
      },
      { role: 'tool', tool_call_id: id, content },
    ],
  },
  'openai-responses': {
    path: () => '/v1/responses',
    body: (prompt, stream, more) => ({ model: 'm', stream, input: [user(prompt), ...more] }),
    answer: ({ id, name, arguments: args }, output) => [
      { type: 'function_call', call_id: id, name, arguments: JSON.stringify(args) },
      { type: 'function_call_output', call_id: id, output },
    ],
  },
  anthropic: {
    path: () => '/v1/messages',
    body: (prompt, stream, more) => ({ model: 'm', max_tokens: 99, stream, messages: [user(prompt), ...more] }),
    answer: ({ id, name, arguments: input }, content) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
      user([{ type: 'tool_result', tool_use_id: id, content }]),
    ],
  },
  gemini: {
    path: (stream) => `/v1beta/models/m:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
    body: (text, _stream, more) => ({ contents: [{ role: 'user', parts: [{ text }] }, ...more] }),
    answer: ({ id, name, arguments: args }, output) => [
      { role: 'model', parts: [{ functionCall: { id, name, args } }] },
      { role: 'user', parts: [{ functionResponse: { id, name, response: { output } } }] },
    ],
  },
  'bedrock-converse': {
    path: (stream) => `/model/m/converse${stream ? '-stream' : ''}`,
    body: (text, _stream, more) => ({ messages: [user([{ text }]), ...more] }),
    answer: ({ id: toolUseId, name, arguments: input }, text) => [
      { role: 'assistant', content: [{ toolUse: { toolUseId, name, input } }] },
      user([{ toolResult: { toolUseId, content: [{ text }] } }]),
    ],
  },
  ollama: {
    path: () => '/api/chat',
    body: (prompt, stream, more) => ({ model: 'm', stream, messages: [user(prompt), ...more] }),
    answer: ({ id, name, arguments: args }, content) => [
      { role: 'assistant', content: '', tool_calls: [{ id, function: { name, arguments: args } }] },
      { role: 'tool', tool_name: name, content },
    ],
  },
}

function ask(origin, wire, prompt, { stream = true, more = [], init = {} } = {}) {
  return post(origin + WIRES[wire].path(stream), WIRES[wire].body(prompt, stream, more), init)
}

async function said(wire, sent) {
  const { text, tool_calls } = await readCompletion(wire, await sent)
  return { text, args: tool_calls.map((call) => call.arguments) }
}

const onEveryWire = (step) => inTurn(Object.keys(WIRES), step)
const promptOf = ({ messages }) => messages[0].content
const provider = (origin, wire, base = '') =>
  httpProvider({ wire, baseUrl: origin + base, model: 'm', apiKey: 'dummy' })
const readCall = (id) => ({ id, name: 'read_file', arguments: { path: 'sum.js' } })

function toolLoop(wire) {
  const usage = { prompt_tokens: 90, cache_read_tokens: 40, cache_write_tokens: 20, reasoning_tokens: 3 }
  return {
    script: ({ stream, messages }) =>
      messages.length > 1
        ? { text: 'Off by one: café 🙂', usage }
        : { reasoning: 'Look first.', toolCalls: [readCall(`call_${stream}`)] },
    run: ({ origin }) =>
      inTurn([true, false], async (stream) => {
        const prompt = stream ? 'Fix the sum.' : 'Fix the sum, in one piece.'
        const more = WIRES[wire].answer(readCall(`call_${stream}`), 'a + b + 1')
        return inTurn([[], more], (more) => received(ask(origin, wire, prompt, { stream, more })))
      }),
  }
}

/** A route that writes each part after a pause, and then ends as `end` does. */
const writing =
  (headers, parts, end = (response) => response.end()) =>
  async (response) => {
    response.writeHead(200, headers)
    for (const part of parts) {
      response.write(part)
      await sleep(15)
    }
    end(response)
  }

const echo = (response, body) => response.writeHead(200, { 'content-type': 'text/plain' }).end(`${body.length} bytes`)
const TICKS = ['Tick', ' tock'].map(
  (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`,
)

/** While recording, `script` answers model calls and `routes` the other paths. */
export const scenarios = {
  ...Object.fromEntries(Object.keys(WIRES).map((wire) => [wire, toolLoop(wire)])),

  'gemini-array': {
    script: ['A stream that is one JSON array.'],
    run: ({ origin }) =>
      received(post(`${origin}/v1beta/models/m:streamGenerateContent`, WIRES.gemini.body('Stream.', true, []))),
  },

  variables: {
    options: { ignore: ['metadata.trace', '?ts'] },
    script(request) {
      const [text, customer] = [promptOf(request), Number(/customer (\d+)/.exec(promptOf(request))?.[1])]
      const path = text.split(' ')[1]
      return text.startsWith('Open') ? { text, toolCalls: [{ name: 'open', arguments: { path, customer } }] } : text
    },
    routes: {
      '/orders': (response, body) => {
        const { order } = JSON.parse(body)
        response.writeHead(201, { ...JSON_TYPE, location: `/orders/${order}` }).end(JSON.stringify({ [order]: 'made' }))
      },
      '/files': (response, _body, url) => response.end(url.searchParams.get('in')),
    },
    async run({ origin, values, setDay, noise }, cassette) {
      const { root, home, tmp, tmp1, tmp2, today, worded, slashed, today2, order, customer } = values
      cassette.variable('order', order)
      cassette.variable('customer', customer)
      cassette.mask('took', /\d+ms/)
      const chat = (prompt) => said('openai-chat', ask(origin, 'openai-chat', prompt, { stream: false }))
      const got = {
        split: await onEveryWire((wire) =>
          said(wire, ask(origin, wire, `Open ${tmp1}/${wire}.txt for ${order}, customer ${customer}, on ${today}.`)),
        ),
        folders: await chat(`Copy ${root}/a and ${home}/b from ${tmp1} to ${tmp2}, both in ${tmp} here.`),
        dates: await chat(`It is ${worded}, or ${slashed}. The template says {{today}}.`),
        keyed: await received(
          post(`${origin}/orders?ts=${noise}`, { order, customer, log: `took ${noise}ms`, metadata: { trace: noise } }),
        ),
        encoded: await received(fetch(`${origin}/files?in=${encodeURIComponent(root)}`)),
      }
      setDay(today2)
      return { ...got, later: await chat(`${today2} comes after ${today}.`) }
    },
  },

  secrets: {
    script: (request) => `You said: ${promptOf(request)}`,
    routes: {
      '/token': (response) =>
        response.writeHead(200, JSON_TYPE).end(JSON.stringify({ access_token: 'c9Vd41xQz7Lm20Rt', expires_in: 60 })),
      '/hooks': echo,
    },
    async run({ origin, secrets }, cassette) {
      const { header = '', env = '', declared = '' } = secrets ?? {}
      if (declared) cassette.secret(declared)
      const init = { headers: header ? { authorization: `Bearer ${header}` } : {} }
      const prompt = `Use ${header} and ${env} and ${declared} now.`
      const grant = await (await post(`${origin}/token`, { client_secret: env })).json()
      return {
        grant,
        split: await onEveryWire((wire) => said(wire, ask(origin, wire, `On ${wire}: ${prompt}`, { init }))),
        whole: await received(ask(origin, 'anthropic', prompt, { stream: false, init })),
        url: await received(fetch(`${origin}/hooks?key=${header}&shop=${env}`)),
      }
    },
  },

  history: {
    script: (_request, index) => `Reply ${index + 1}.`,
    run({ origin }) {
      const turn = (n) => [{ role: 'assistant', content: `Reply ${n}.` }, user(`Go on to step ${n + 1}.`)]
      const first = { model: 'm', system: RULES, temperature: 0, metadata: { 'a/b~c': 1 }, messages: [user('Start.')] }
      const second = { ...first, messages: [...first.messages, ...turn(1)] }
      const { temperature: _, ...third } = { ...second, metadata: { 'a/b~c': 2 } }
      const fourth = { ...third, system: RULES.replace('shelf 12', 'drawer 12') }
      const fifth = { ...fourth, messages: [...turn(1), ...turn(4)] }
      return inTurn(
        [
          ...[first, second, third, fourth, fifth].map((body) => ['/v1/messages', body]),
          ['/v1/messages?beta=true', { ...fifth, messages: [user('A summary.'), ...fifth.messages, ...turn(5)] }],
          ['/v1/chat/completions', { messages: [user(RULES)], model: 'm' }],
        ],
        ([path, body]) => received(post(origin + path, body)),
      )
    },
  },

  http: {
    options: { headers: ['x-build'] },
    routes: {
      '/echo': echo,
      '/big': (response, body) => response.writeHead(200, JSON_TYPE).end(body),
      '/old': (response) => response.writeHead(302, { location: '/new' }).end(),
      '/new': (response) =>
        response
          .writeHead(200, { 'content-encoding': 'gzip', link: '</new?page=2>; rel="next"', 'x-build': '7' })
          .end(gzipSync(' Moved here.\r\n\tyes: no \n\n')),
      '/gone': (response) => response.writeHead(204).end(),
      '/file': (response) => response.writeHead(200, { 'content-disposition': 'attachment' }).end(BINARY),
      '/latin1': writing(SSE_TYPE, [Buffer.from('data: é\n\n', 'latin1'), Buffer.from('data: ü\n\n', 'latin1')]),
      '/marks': writing(SSE_TYPE, [
        ': § ¶ ¬ ¤ as they are\r\n\r\n',
        'data: {"t":"¤ §"}\r\n\r\n',
        'data: {"t":"\u2028 ¶"}\r\n\r\n',
        ' leading blank\n\n',
      ]),
      '/repeat': writing(SSE_TYPE, [`data: ${JSON.stringify({ instructions: RULES })}\n\n`, 'data: [DONE]\n\n']),
    },
    run({ origin }) {
      const form = new FormData()
      form.set('purpose', 'batch')
      form.set('file', new Blob(['one\ntwo\n'], { type: 'text/plain' }), 'a.txt')
      const send = (body, method = 'POST', headers = {}) => ({ method, body, headers })
      const odd = {
        texts: ['true', '1.0', '', 'null', '- a', 'a: b', '#', ' x '],
        others: [null, true, -0.5, 1e21, {}],
      }
      return inTurn(
        [
          ['/echo', send('a=1&b=two words', 'PUT')],
          ['/echo', send(BINARY)],
          ['/echo', send(form)],
          ['/echo', send(`${'['.repeat(201)}${']'.repeat(201)}`, 'POST', JSON_TYPE)],
          ['/big', send('{"id":12345678901234567891}', 'POST', JSON_TYPE)],
          ['/big', send(JSON.stringify({ a: { b: { c: { d: odd } } }, ...odd }), 'POST', JSON_TYPE)],
          ['/gone', { method: 'DELETE' }],
          ...['/old', '/file', '/latin1', '/marks', '/repeat?n=1', '/repeat?n=2'].map((path) => [path]),
        ],
        ([path, init]) => received(fetch(origin + path, init)),
      )
    },
  },

  endings: {
    routes: {
      '/reset': writing(SSE_TYPE, TICKS, (response) => response.destroy()),
      '/refuse': (response) => response.destroy(),
      '/hang': writing(SSE_TYPE, TICKS, () => {}),
      '/v1/chat/completions': writing(SSE_TYPE, TICKS, () => {}),
      '/silent': () => {},
    },
    async run({ origin }) {
      async function ticks(sent) {
        const reader = (await sent).body.getReader()
        let text = ''
        while (text.length < TICKS.join('').length) text += Buffer.from((await reader.read()).value)
        const next = reader.read().then(({ done }) => ({ done }), failure)
        return { text, next, soon: await Promise.race([next, sleep(40, 'still open')]) }
      }
      const client = new AbortController()
      const aborted = await ticks(ask(origin, 'openai-chat', 'Tick.', { init: { signal: client.signal } }))
      client.abort()
      const { text, soon } = await ticks(fetch(`${origin}/hang`))
      return {
        aborted: { ...aborted, next: await aborted.next },
        open: { text, soon },
        reset: await received(fetch(`${origin}/reset`)),
        refused: await fetch(`${origin}/refuse`).catch(failure),
        timedOut: await fetch(`${origin}/silent`, { signal: AbortSignal.timeout(150) }).catch(failure),
      }
    },
  },

  retries: {
    script: [
      { error: { status: 429, message: 'Slow down.' }, headers: { 'retry-after': '2' } },
      { text: 'This one breaks off.', error: { status: 529, message: 'Overloaded.', afterEvents: 3 } },
      { text: 'This one is cut short.', cutAfterEvents: 4 },
      { text: 'This one is long', stop: 'max_tokens' },
      { error: { status: 400, message: 'No such model.' } },
    ],
    run: ({ origin }) =>
      inTurn(['Try.', 'Try.', 'Try.', 'Try.', 'Fail.'], (prompt) => received(ask(origin, 'anthropic', prompt))),
  },

  tools: {
    async run({ values, live }, cassette) {
      const call = (name, outcome, ...args) =>
        cassette
          .tool(name, () => (live ? outcome() : 'The tool ran on replay.'))(...args)
          .then(
            (result) => ({ result: result === undefined ? 'undefined' : result }),
            (error) =>
              error instanceof Error
                ? { class: error.constructor.name, name: error.name, message: error.message, members: { ...error } }
                : { thrown: error },
          )
      const fail = (thrown) => () => Promise.reject(thrown)
      const exited = Object.assign(new Error('Exit 2'), { name: 'ShellError', code: 2, stdout: 'no\n' })
      return [
        await call('list', () => ({ files: [`${values.tmp1}/a.txt`] }), { dir: values.tmp1 }, 2),
        await call('touch', () => undefined),
        await call('find', () => null, 'nothing'),
        await call('shell', fail(exited), 'false'),
        await call('parse', fail(new RangeError('Too far.')), 9),
        await call('raise', fail({ reason: 'busy' })),
        await call('raise', fail('a string'), 1),
        await Promise.race([call('watch', () => new Promise(() => {})), sleep(20, 'still running')]),
      ]
    },
  },

  'sub-agents': {
    script(request) {
      if (promptOf(request) !== 'Count the shelves.') return `${promptOf(request).length} items.`
      if (request.messages.length > 1) return '{"total":21}'
      return { toolCalls: ['north', 'far south'].map((path) => ({ name: 'delegate', arguments: { path } })) }
    },
    async run({ origin }) {
      const execute = async ({ path }) =>
        (await runAgent({ provider: provider(origin, 'anthropic'), prompt: `See ${path}` })).final_message
      const { status, structured_output, tool_calls } = await runAgent({
        provider: provider(origin, 'openai-responses', '/v1'),
        prompt: 'Count the shelves.',
        tools: [{ name: 'delegate', description: 'Asks a sub-agent', parameters: PATH, execute }],
        outputSchema: { type: 'object', properties: { total: { type: 'number' } }, required: ['total'] },
      })
      return { status, structured_output, outputs: tool_calls.map(({ output }) => output) }
    },
  },

  accepted: {
    script: ['Said under the old prompt.'],
    run: ({ origin, system = 'Be thorough.' }) =>
      received(post(`${origin}/v1/messages`, { model: 'm', system, messages: [user('Hello.')] })),
  },

  imported: {
    script: ['Kept by a browser.', 'Kept whole.'],
    run: ({ origin }) => inTurn([true, false], (stream) => received(ask(origin, 'openai-chat', 'Hello.', { stream }))),
  },

  // Its golden is the harness's own Report. That has the last tool's result, which was never sent.
  'agent/own-report': {
    script: ({ messages }, index) => ({
      toolCalls: [{ name: 'inspect', arguments: { path: `${messages[0].content.split(' ')[1]}/${index}.txt` } }],
    }),
    run({ origin, values }) {
      function execute({ path }) {
        if (path.endsWith('0.txt')) throw new Error('No such file.')
        return { path, lines: 3 }
      }
      return runAgent({
        provider: provider(origin, 'openai-chat', '/v1'),
        harness: 'shop-agent',
        prompt: `Inspect ${values.tmp1}`,
        tools: [{ name: 'inspect', description: 'Counts lines', kind: 'read', parameters: PATH, execute }],
        maxTurns: 2,
      })
    },
  },
}
