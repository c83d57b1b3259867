// Things that an app can do with a `Response`. Each gives what it saw, as JSON. This file imports nothing, so that
// `node observations.ts <origin>` shows what the real network does, in a process that has never loaded respool.

const failureOf = async (action) => {
  try {
    await action()
    return 'nothing'
  } catch (error) {
    return error.name
  }
}

const headOf = ({ status, statusText, ok, type, redirected, url, headers, body, bodyUsed }) => ({
  line: [status, statusText, ok, type, redirected, new URL(url).pathname],
  headers: ['content-length', 'content-type', 'etag', 'x-next-page', 'vary'].map((name) => headers.get(name)),
  body: body && [body.locked, bodyUsed],
})

const head = (path, init?) => async (get) => {
  const response = await get(path, init)
  return [headOf(response), headOf(response.clone().clone()), await response.text(), response.bodyUsed]
}

const textOf = (chunks) => Buffer.concat(chunks).toString()

export const OBSERVATIONS = {
  'a file': head('/file'),
  'a stream': head('/events'),
  'an empty body': head('/empty'),
  'a HEAD': head('/file', { method: 'HEAD' }),
  'a redirect': head('/moved'),
  'a redirect to another origin': head('/away'),
  'a redirect that is not followed': head('/moved', { redirect: 'manual' }),
  ...Object.fromEntries([204, 205, 299, 304, 404, 600, 999].map((it) => [`status ${it}`, head(`/status/${it}`)])),
  "a server's own status text": head('/status/200/Tr%C3%A8s%20bien'),

  async 'changing the headers'(get) {
    const response = await get('/file')
    const changes = [response, response.clone()].flatMap(({ headers }) =>
      ['set', 'append', 'delete'].map((method) => failureOf(() => headers[method]('etag', 'x'))),
    )
    const copy = new Response(response.body, response)
    copy.headers.set('etag', 'x')
    return [await Promise.all(changes), response.headers.get('etag'), await copy.text()]
  },

  async 'a BYOB reader'(get) {
    const reader = (await get('/events')).body.getReader({ mode: 'byob' })
    const chunks = []
    for (let next = { done: false }; !next.done; chunks.push(next.value)) next = await reader.read(new Uint8Array(7))
    return textOf(chunks)
  },

  async 'a BYOB reader that asks for more than there is'(get) {
    const reader = (await get('/events')).body.getReader({ mode: 'byob' })
    const { done, value } = await reader.read(new Uint8Array(9000), { min: 9000 })
    return [done, textOf([value])]
  },

  async 'a BYOB reader, then a loop'(get) {
    const { body } = await get('/events')
    const reader = body.getReader({ mode: 'byob' })
    const { value } = await reader.read(new Uint8Array(3))
    reader.releaseLock()
    return [textOf([value, ...(await Array.fromAsync(body))]), body.locked]
  },

  async 'changing and transferring chunks'(get) {
    const [texts, kinds] = [[], new Set()]
    for await (const chunk of (await get('/events')).body) {
      texts.push(textOf([chunk]))
      kinds.add(chunk.constructor.name)
      new Uint8Array(structuredClone(chunk.buffer, { transfer: [chunk.fill(0).buffer] })).fill(0)
    }
    return [texts.join(''), ...kinds]
  },

  async 'a clone that is changed, and one that is cancelled'(get) {
    const response = await get('/events')
    void response.clone().body.cancel()
    for await (const chunk of response.clone().body) chunk.fill(0)
    return response.text()
  },

  async 'using a body twice'(get) {
    const response = await get('/file')
    const blob = await response.blob()
    return [blob.type, blob.size, await failureOf(() => response.text()), await failureOf(() => response.clone())]
  },

  async 'an abort before reading'(get) {
    const controller = new AbortController()
    const response = await get('/events', { signal: controller.signal })
    controller.abort()
    return failureOf(() => response.text())
  },

  async 'reading after a cancel'(get) {
    const response = await get('/events')
    const reader = response.body.getReader()
    await reader.read()
    await reader.cancel()
    return [(await reader.read()).done, response.bodyUsed]
  },

  async 'a download that breaks off'(get) {
    const response = await get('/broken')
    return [response.headers.get('content-length'), await failureOf(() => response.text())]
  },
}

export const observe = (name, fetch, origin) => OBSERVATIONS[name]((path, init) => fetch(origin + path, init))

if (process.argv[1] === import.meta.filename) {
  const seen = {}
  for (const name of Object.keys(OBSERVATIONS)) seen[name] = await observe(name, fetch, process.argv[2])
  console.log(JSON.stringify(seen))
}
