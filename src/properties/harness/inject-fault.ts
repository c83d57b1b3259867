import type { Cassette } from '../../api/cassette.ts'
import { exchangesOf } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { plural } from '../../core/text/printable.ts'
import { sessionOf } from '../../engine/session.ts'
import { faulty, finishOf } from './mutate/fault.ts'
import { type Reply, replyOf } from './mutate/recorded-reply.ts'
import { spotsAt } from './plan/fault-targets.ts'
import { BREAKS, type Fault } from './plan/variation.ts'

const SPOTS = ['start', 'text', 'arguments', 'end'] as const

export interface FaultChoice {
  /** The call's number in the cassette, from 1. Default: the first. */
  call?: number
  /** A clean cut, a reset, an overload error inside the 200, or an HTTP status such as 429. */
  kind: (typeof BREAKS)[number] | number
  /** How many events arrive first, or where the stream has got to. Default: the middle. */
  after?: number | (typeof SPOTS)[number]
  /** How many tries fail before the recorded reply comes. Default 1. */
  times?: number
}

export interface InjectedFault {
  /** What will happen, as "call 2: the stream ends after event 7, inside the text". */
  readonly description: string
  /** How often it has happened. */
  readonly count: number
}

const usage = (problem: string) => new RespoolError('usage', `injectFault: ${problem}.`)

/**
 * Makes one call of a replay fail. The recorded reply stays for a retry, and once the fault has happened,
 * exchanges that are left unused are no failure. While recording, it does nothing.
 */
export function injectFault(cassette: Cassette, choice: FaultChoice): InjectedFault {
  checkChoice(choice)
  const { call = 1, times = 1 } = choice
  const session = sessionOf(cassette, 'injectFault')
  if (session.goesLive) return { description: 'nothing is injected while recording', count: 0 }
  const exchanges = exchangesOf(session.recording)
  const exchange = exchanges[call - 1]
  if (!exchange) throw usage(`there is no call ${call}. The cassette has ${plural(exchanges.length, 'call')}`)
  const recorded = replyOf(exchange)
  if (!recorded) throw usage(`call ${call} is not a successful model call. Choose one that is`)

  const fault = faultOf(recorded, choice)
  const injected = { description: `call ${call}: ${faulty(recorded, fault).says}`, count: 0 }
  const earlier = session.hooks
  session.hooks = {
    ...earlier,
    reply(match) {
      if (match.index !== call - 1 || injected.count >= times) return earlier.reply?.(match) ?? match.reply
      injected.count++
      match.putBack()
      return faulty(replyOf({ ...exchange, response: match.reply }) ?? recorded, fault).to
    },
    allowsUnused: () => injected.count > 0 || earlier.allowsUnused?.() === true,
  }
  return injected
}

function checkChoice(choice: FaultChoice): void {
  const { call = 1, kind, after = 0, times = 1, ...rest } = choice ?? {}
  const [unknown] = Object.keys(rest)
  if (unknown) throw usage(`there is no option "${unknown}". The options are: call, kind, after, times`)
  const isStatus = Number.isInteger(kind) && Number(kind) >= 400 && Number(kind) < 600
  if (!isStatus && !BREAKS.some((it) => it === kind))
    throw usage(`kind must be ${BREAKS.join(', ')} or a status from 400 to 599`)
  if (isStatus && choice.after !== undefined) throw usage('an HTTP status comes before any event, so leave out `after`')
  if (!Number.isInteger(call) || call < 1) throw usage('call must be a whole number from 1')
  if (!(times >= 1)) throw usage('times must be 1 or more')
  if (!SPOTS.some((spot) => spot === after) && !(Number.isInteger(after) && Number(after) >= 0)) {
    throw usage(`after must be a count of events, or one of: ${SPOTS.join(', ')}`)
  }
}

function faultOf(reply: Reply, { call = 1, kind, after }: FaultChoice): Fault {
  if (typeof kind === 'number') return { kind: 'status', status: kind }
  const finish = finishOf(reply)
  if (after === undefined) return { kind, after: Math.ceil(finish / 2), partway: finish === 0 }
  if (typeof after === 'number') {
    if (after <= finish) return { kind, after }
    throw usage(
      `call ${call} has ${plural(finish, 'event')} before its finish reason, so \`after\` can be ${finish} at most`,
    )
  }
  const spots = spotsAt(reply, after)
  if (spots) return { kind, after: spots.afters[(spots.afters.length - 1) >> 1] as number, finer: spots.finer }
  throw usage(
    `call ${call} cannot be broken at its ${after}: it streams none in pieces. Give \`after\` as a count of events`,
  )
}
