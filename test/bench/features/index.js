// Everything that users call, apart from the comparison with peers.
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { figure, heading, interleaved, row, timed } from '../measure.js'
import * as children from './children.js'
import * as commands from './commands.js'
import { timeLibrary } from './library.js'
import * as mcp from './mcp.js'
import * as runners from './runners.js'
import * as sockets from './sockets.js'

/**
 * Each is timed at two sizes, beside a floor that does the same work without respool. Its `prepare(size, dir)` gives the
 * two jobs, `respool` and `floor`, and perhaps `close`. A job throws unless it has really done the work. One that
 * times only a part of itself gives the milliseconds.
 */
const MEASURES = [children, sockets, mcp, runners, commands].flatMap((it) => it.MEASURES)

export async function timeBesideFloors(scratch) {
  heading('Measure', 'respool, ms', 'Floor, ms', 'Added, ms')
  for (const { label, sizes, rounds = 3, prepare } of MEASURES) {
    for (const size of sizes) {
      const { close, ...jobs } = await prepare(size, mkdtempSync(join(scratch, 'row')))
      const times = { respool: () => timeOf(jobs.respool), floor: () => timeOf(jobs.floor) }
      // Preparing has warmed most of the code up, and the median leaves out a slow first round.
      const { respool, floor } = await interleaved(times, rounds, 0).finally(close)
      const added = respool - floor
      row(label(size), figure(respool), figure(floor), `${added < 0 ? '-' : ''}${figure(Math.abs(added))}`)
    }
  }
}

async function timeOf(job) {
  let own
  const whole = await timed(async () => {
    own = await job()
  })
  return typeof own === 'number' ? own : whole
}

export async function timeFeatures(scratch) {
  await timeLibrary(scratch)
  await timeBesideFloors(scratch)
}
