import type { Cassette } from '../../api/cassette.ts'
import { type Exchange, exchangesOf } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { plural } from '../../core/text/printable.ts'
import { checkOptions, is, required, rule } from '../../core/validate.ts'
import { sessionOf } from '../../engine/session-of.ts'
import { applyFault, finishOf } from './mutate/fault.ts'
import { type ParsedReply, parseReply } from './mutate/recorded-reply.ts'
import { isUnstreamed, unstreamedReply, unstreamedRequest } from './mutate/unstream.ts'
import { breakPointsAt } from './plan/fault-targets.ts'
import { BREAKS, type Fault } from './plan/variation.ts'

const NAMED_PLACES = ['start', 'text', 'arguments', 'end'] as const

/** Which call `injectFault` makes fail, and how. */
export interface FaultChoice {
  /** The call's number in the cassette, from 1. Default: the first. */
  call?: number
  /** A clean cut, a reset, an overload error inside the 200, or an HTTP status such as 429. */
  kind: (typeof BREAKS)[number] | number
  /** How many events arrive first, or where the stream has got to. Default: the middle. */
  after?: number | (typeof NAMED_PLACES)[number]
  /** How many tries fail before the recorded reply comes. Default 1. */
  times?: number
}

/** What `injectFault` gives back. */
export interface InjectedFault {
  /** What will happen, as "call 2: the stream ends after event 7, inside the text". */
  readonly description: string
  /** How often it has happened. */
  readonly count: number
}

const usage = (problem: string) => new RespoolError('usage', `injectFault: ${problem}.`)

/**
 * Makes one call of a replay fail. The recorded reply stays for a retry. Once the fault has happened, a streamed call
 * may be asked for unstreamed, and exchanges that are left unused are no failure. While recording, it does nothing.
 *
 * @example
 * const fault = injectFault(cassette, { call: 2, kind: 'cut', after: 'arguments' })
 * await myAgent()
 * assert.equal(fault.count, 1)
 */
export function injectFault(cassette: Cassette, choice: FaultChoice): InjectedFault {
  checkChoice(choice)
  const { call = 1, times = 1 } = choice
  const session = sessionOf(cassette, 'injectFault')
  if (!session.replays) return { description: 'nothing is injected while recording', count: 0 }
  const exchanges = exchangesOf(session.recording)
  const exchange = exchanges[call - 1]
  if (!exchange) throw usage(`there is no call ${call}. The cassette has ${plural(exchanges.length, 'call')}`)
  const recorded = parseReply(exchange)
  if (!recorded) throw usage(`call ${call} is not a successful model call. Choose one that is`)

  const fault = faultOf(recorded, choice)
  const injected = { description: `call ${call}: ${applyFault(recorded, fault).says}`, count: 0 }
  const earlier = session.hooks
  session.hooks = {
    ...earlier,
    otherForm: (it, asked) => (injected.count > 0 ? unstreamedRequest(it, asked) : earlier.otherForm?.(it, asked)),
    reply(match) {
      const matched = { ...(exchanges[match.index] as Exchange), response: match.reply }
      const reply = isUnstreamed(matched, match.request()) ? unstreamedReply(matched) : match.reply
      if (match.index !== call - 1 || injected.count >= times) return earlier.reply?.(match) ?? reply
      injected.count++
      match.putBack()
      const parsed = parseReply({ ...exchange, response: reply }) ?? recorded
      // The places in a stream mean nothing in a document, which breaks in its middle.
      return applyFault(parsed, reply === match.reply ? fault : faultOf(parsed, { kind: choice.kind })).to
    },
    allowsUnused: () => injected.count > 0 || earlier.allowsUnused?.() === true,
  }
  return injected
}

const STATUS = rule('a status from 400 to 599', (value) => is.wholeNumber(400).fits(value) && Number(value) < 600)

function checkChoice(choice: FaultChoice): void {
  checkOptions('injectFault', choice, {
    call: is.wholeNumber(1),
    kind: required(is.either(STATUS, is.oneOf(BREAKS))),
    after: is.either({ ...is.wholeNumber(0), expected: 'a count of events' }, is.oneOf(NAMED_PLACES)),
    times: rule('1 or more', (value) => typeof value === 'number' && value >= 1),
  })
  if (typeof choice.kind === 'number' && choice.after !== undefined) {
    throw usage('an HTTP status comes before any event, so leave out `after`')
  }
}

function faultOf(reply: ParsedReply, { call = 1, kind, after }: FaultChoice): Fault {
  if (typeof kind === 'number') return { kind: 'status', status: kind }
  const finish = finishOf(reply)
  if (after === undefined) return { kind, after: Math.ceil(finish / 2), partway: finish === 0 }
  if (typeof after === 'number') {
    if (after <= finish) return { kind, after }
    throw usage(
      `call ${call} has ${plural(finish, 'event')} before its finish reason, so \`after\` can be ${finish} at most`,
    )
  }
  const points = breakPointsAt(reply, after)
  if (points)
    return { kind, after: points.eventCounts[(points.eventCounts.length - 1) >> 1] as number, finer: points.finer }
  throw usage(
    `call ${call} cannot be broken at its ${after}: it streams none in pieces. Give \`after\` as a count of events`,
  )
}
