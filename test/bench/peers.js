import { execFileSync, fork } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bytesIn, figure, heading, interleaved, median, row, upstream } from './measure.js'
import { conversation, eventsOf, WORKLOADS } from './workloads.js'

const PEERS = ['nock', 'polly', 'aimock']
const NAMES = ['respool', ...PEERS, 'floor', 'floor-by-event']

function startWorker(name) {
  const child = fork(join(import.meta.dirname, 'worker.js'), [name])
  const ask = (message) =>
    new Promise((resolve, reject) => {
      child.removeAllListeners('exit').once('exit', () => reject(new Error(`${name} failed.`)))
      child.once('message', resolve).send(message)
    })
  return { ask, stop: () => child.removeAllListeners('exit').kill() }
}

function report(label, figures, rivals = PEERS) {
  const best = Math.min(...rivals.map((name) => figures[name]))
  row(label, ...NAMES.map((name) => (figures[name] ? figure(figures[name]) : '')), `${figure(best / figures.respool)}x`)
}

const each = (make, names = NAMES) => Object.fromEntries(names.map((name) => [name, make(name)]))

/** respool side by side with its peers. Each records from a loopback server, which is stopped before the replays. */
export async function comparePeers(scratch) {
  const workers = each(startWorker)
  const places = {}
  for (const workload of Object.keys(WORKLOADS)) {
    const talk = conversation(WORKLOADS[workload])
    const { origin, close } = await upstream(({ messages }) => eventsOf(talk.turns[(messages.length - 2) / 2]))
    places[workload] = each((name) => ({ workload, origin, dir: join(scratch, workload, name) }))
    for (const name of NAMES) {
      mkdirSync(places[workload][name].dir, { recursive: true })
      await workers[name].ask({ action: 'record', ...places[workload][name] })
    }
    writeFileSync(join(scratch, `${workload}.json`), JSON.stringify(talk))
    close()
  }

  heading('Measure', ...NAMES, 'Against the best peer')
  // A turn is several replays, so that it does not measure only how the turn before emptied the processor's caches.
  for (const [workload, client, rounds, times] of [
    ['small', 'fetch', 31, 25],
    ['agent', 'fetch', 15, 3],
    ['long', 'fetch', 15, 5],
    ['agent', 'sdk', 15, 1],
  ]) {
    const jobs = each((name) => () => workers[name].ask({ action: 'replay', client, times, ...places[workload][name] }))
    report(`${workload}${client === 'sdk' ? ' through the SDK' : ''}, ms`, await interleaved(jobs, rounds))
  }
  for (const { stop } of Object.values(workers)) stop()

  const memory = each(() => [])
  const cold = (name) => () => {
    const { dir, origin } = places.agent[name]
    const args = [join(import.meta.dirname, 'cold.js'), name, join(scratch, 'agent.json'), dir, origin]
    const { ms, megabytes } = JSON.parse(execFileSync(process.execPath, args))
    memory[name].push(megabytes)
    return ms
  }
  report('agent in a cold process, ms', await interleaved(each(cold), 11, 1))
  report(
    'its peak memory, MB',
    each((name) => median(memory[name])),
  )
  // aimock's file holds neither the requests nor the events, so it is no rival for an exact one.
  report(
    'agent on disk, KB',
    each((name) => bytesIn(places.agent[name].dir) / 1000),
    ['nock', 'polly'],
  )
}
