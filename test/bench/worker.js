// One contestant in a process of its own, since each patches the globals. Each message is one turn of it.

import { check, fetchClient, httpClient, iteratingHttpClient, sdkClient } from './clients.js'
import { median } from './measure.js'
import { conversation, WORKLOADS } from './workloads.js'

const CLIENTS = { fetchClient, sdkClient, httpClient, iteratingHttpClient }
const contestant = await import(`./contestants/${process.argv[2]}.js`)
const prepared = new Map()

process.on('message', async ({ action, workload, client = 'fetchClient', times = 1, ...place }) => {
  const key = `${workload} ${client}`
  if (!prepared.has(key)) {
    const talk = conversation(WORKLOADS[workload])
    prepared.set(key, { talk, run: await CLIENTS[client](talk) })
  }
  const { talk, run } = prepared.get(key)
  if (!contestant[action]) return process.send(0)
  const figures = []
  while (figures.length < times) {
    const start = performance.now()
    const replies = await contestant[action]({ ...place, talk }, run)
    figures.push(performance.now() - start)
    check(talk, replies, contestant.exact)
  }
  process.send(median(figures))
})
