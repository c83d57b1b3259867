import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { withCassette } from '../../../dist/index.js'
import { fetchClient } from '../clients.js'
import { figure, heading, row } from '../measure.js'
import { conversation, eventsOf, requestsOf, WORKLOADS } from '../workloads.js'
import { medianOf, recorded } from './set-up.js'

/** At ten times the size, the time for each byte of traffic should not grow. */
export async function timeGrowth(scratch) {
  heading('Workload', 'Traffic, MB', 'Record and save, ms/MB', 'Replay, ms/MB')
  const sizes = {
    agent: WORKLOADS.agent,
    '500 turns': { ...WORKLOADS.agent, turns: 500 },
    long: WORKLOADS.long,
    '200,000 events': { ...WORKLOADS.long, events: 200_000 },
  }
  for (const [label, workload] of Object.entries(sizes)) {
    const talk = conversation(workload)
    const texts = [
      ...requestsOf(talk).map((body) => JSON.stringify(body).length),
      ...talk.turns.map((turn) => eventsOf(turn).join('').length),
    ]
    const megabytes = texts.reduce((sum, length) => sum + length) / 1e6
    const run = fetchClient(talk, { keep: false })
    let path
    const record = await medianOf(() => {
      path = join(mkdtempSync(join(scratch, 'growth')), 'run.yaml')
      return recorded(path, talk, run)
    }, 3)
    const replay = await medianOf(() => withCassette(path, {}, () => run('http://127.0.0.1:9')))
    row(label, figure(megabytes), figure(record / megabytes), figure(replay / megabytes))
  }
}
