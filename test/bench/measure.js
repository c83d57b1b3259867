import { readdirSync, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

export async function timed(job) {
  const start = performance.now()
  await job()
  return performance.now() - start
}

/** Takes turns among the jobs, each of which gives one figure, and gives every job's median after a warm-up. */
export async function interleaved(jobs, rounds, warmUp = Math.ceil(rounds / 3)) {
  const entries = Object.entries(jobs).map(([name, job]) => ({ name, job, figures: [] }))
  for (let round = -warmUp; round < rounds; round++) {
    for (const i of entries.keys()) {
      const { job, figures } = entries.at((i + round) % entries.length)
      const figure = await job()
      if (round >= 0) figures.push(figure)
    }
  }
  return Object.fromEntries(entries.map(({ name, figures }) => [name, median(figures)]))
}

export const figure = (value) =>
  value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(value < 1 ? 2 : 3)

export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`)

export function heading(...cells) {
  console.log()
  row(...cells)
  row(...cells.map(() => '---'))
}

export const bytesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .map((name) => statSync(join(dir, name)))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0)

/** A loopback server that answers each request with the events that `eventsFor(body)` gives. */
export async function upstream(eventsFor) {
  const server = createServer(async (request, response) => {
    const events = eventsFor(JSON.parse(Buffer.concat(await request.toArray())))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for await (const event of events) response.write(event)
    response.end()
  })
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening))
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}
