import { execFileSync, fork } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bytesIn, figure, heading, interleaved, median, row, upstream } from './measure.js'
import { programJobs } from './program.js'
import { suiteJobs } from './suite.js'
import { conversation, eventsOf, WORKLOADS } from './workloads.js'

const PEERS = ['nock', 'polly', 'aimock']
const NAMES = ['respool', ...PEERS, 'floor']
/** Polly is measured with its adapter for `fetch`. */
const ON_SOCKETS = NAMES.filter((name) => name !== 'polly')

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
  const { respool, floor } = figures
  const best = Math.min(...rivals.flatMap((name) => figures[name] ?? []))
  const cells = NAMES.map((name) => (figures[name] ? figure(figures[name]) : ''))
  const added = floor ? `${Math.round((100 * (respool - floor)) / (best - floor))}%` : ''
  row(label, ...cells, `${figure(best / respool)}x`, added)
}

const each = (make, names = NAMES) => Object.fromEntries(names.map((name) => [name, make(name)]))

/** Each contestant records each workload from a loopback server, which is stopped before the replays. */
async function recordAll(workers, scratch) {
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
  return places
}

/** A turn is several replays, so that it does not measure only how the turn before emptied the processor's caches. */
const WARM_ROWS = [
  { label: 'small', workload: 'small', rounds: 31, times: 25 },
  { label: 'agent', workload: 'agent', times: 3 },
  { label: 'long', workload: 'long', times: 5 },
  { label: 'agent through the SDK', workload: 'agent', client: 'sdkClient' },
  { label: 'agent through `node:http`', workload: 'agent', client: 'httpClient', overSocket: true },
  { label: 'the same with `for await`', workload: 'agent', client: 'iteratingHttpClient', overSocket: true },
]

async function compareWarm(workers, places) {
  for (const { label, workload, rounds = 15, ...turn } of WARM_ROWS) {
    const job = (name) => () => workers[name].ask({ action: 'replay', ...turn, ...places[workload][name] })
    report(`${label}, ms`, await interleaved(each(job, turn.overSocket ? ON_SOCKETS : NAMES), rounds))
  }
}

async function compareCold(places, talkFile) {
  const memory = each(() => [])
  const cold = (name) => () => {
    const { dir, origin } = places[name]
    const args = [join(import.meta.dirname, 'cold.js'), name, talkFile, dir, origin]
    const { ms, megabytes } = JSON.parse(execFileSync(process.execPath, args))
    memory[name].push(megabytes)
    return ms
  }
  report('agent in a cold process, ms', await interleaved(each(cold), 11, 1))
  report(
    'its peak memory, MB',
    each((name) => median(memory[name])),
  )
}

/** respool side by side with its peers. */
export async function comparePeers(scratch) {
  const workers = each(startWorker)
  const places = await recordAll(workers, scratch)
  heading('Measure', ...NAMES, 'Against the best peer', 'Share of what that peer adds')
  await compareWarm(workers, places)
  for (const { stop } of Object.values(workers)) stop()

  await compareCold(places.agent, join(scratch, 'agent.json'))
  const dirs = each((name) => places.agent[name].dir)
  const program = await programJobs(conversation(WORKLOADS.agent), dirs, scratch)
  report('agent from a Python program, ms', await interleaved(program, 11, 1))
  const suite = suiteJobs(places.test, join(scratch, 'test.json'), scratch)
  report('a Vitest suite, ms', await interleaved(suite, 3, 0))

  // aimock's file holds neither the requests nor the events, so it is no rival for an exact one.
  report(
    'agent on disk, KB',
    each((name) => bytesIn(dirs[name]) / 1000),
    ['nock', 'polly'],
  )
}
