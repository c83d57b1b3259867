// The agent loop: ask the model, run its tool calls, and repeat until it answers.
// A `Driver` supplies the replies and the tool results. `runAgent` drives the loop with a provider and real tools, and
// `reportOf` with a recording, so a live run and its cassette come to their Reports by the same code.
import { messageOf } from '../../core/errors.ts'
import type { Wire } from '../../wire/contract.ts'
import { type CompletionResponse, forbidsCalls, isEmptyReply, isPaused } from '../../wire/model/completion.ts'
import { WIRES } from '../../wire/registry.ts'
import type { FinishedTurn, Run, RunEnd } from './build-report.ts'
import type { CallOutcome, Driver, Turn } from './driver.ts'

/** Runs one conversation to its end. Failures become its `ending`. */
export async function runLoop(driver: Driver): Promise<Run> {
  const turns: FinishedTurn[] = []
  const emptyReplies: CompletionResponse[] = []
  const end = (ending: RunEnd): Run => ({ apiSchema: driver.apiSchema, turns, emptyReplies, ending })
  for (;;) {
    const sampled = await sample(driver, emptyReplies)
    if ('ending' in sampled) return end(sampled.ending)
    const turn = turnOf(sampled.completion, turns.length + 1, driver.apiSchema)
    const { outcomes, ending } = await dispatch(driver, turn)
    const kinds = turn.calls.map(({ name }) => driver.kindOf(name))
    turns.push({ ...turn, outcomes, kinds, modelAsked: driver.modelAsked() })
    if (ending) return end(ending)
    if (driver.advance(turn, outcomes)) continue
    return end(await endingAfter(driver, turn))
  }
}

/** Tries until there is a turn. Each reply that is none is added to `empty`. */
async function sample(
  driver: Driver,
  empty: CompletionResponse[],
): Promise<{ completion: CompletionResponse } | { ending: RunEnd }> {
  for (let tries = 1; !driver.cancelled(); tries++) {
    let failure: { error: unknown } | undefined
    let error: string
    try {
      const completion = await driver.sample()
      if (!isEmptyReply(completion)) return { completion }
      empty.push({ ...completion, model: completion.model ?? driver.modelAsked() })
      error = emptyReplyError(completion)
    } catch (thrown) {
      failure = { error: thrown }
      error = messageOf(thrown) || 'The model call failed.'
    }
    if (!driver.cancelled() && !(await driver.retry(tries, failure)))
      return { ending: { status: 'model_error', error } }
  }
  return { ending: { status: 'cancelled' } }
}

function emptyReplyError({ refusal, finish_reason }: CompletionResponse): string {
  if (refusal) return `The model refused: ${refusal}`
  return `The model replied with neither text nor tool calls${finish_reason ? ` (finish reason: ${finish_reason})` : ''}.`
}

function turnOf(completion: CompletionResponse, number: number, apiSchema: string): Turn {
  const calls = completion.tool_calls.map((call, i) => ({ ...call, id: call.id ?? `call_${number}_${i + 1}` }))
  const wire = wireBehind(completion, apiSchema)
  return { number, completion, calls, wire, stopReason: stopReasonOf(completion, wire) }
}

/** Every call gets exactly one outcome, also those that an ending leaves unrun. */
async function dispatch(driver: Driver, turn: Turn): Promise<{ outcomes: CallOutcome[]; ending?: RunEnd }> {
  const outcomes: CallOutcome[] = []
  let ending: RunEnd | undefined
  for (const [index, { name }] of turn.calls.entries()) {
    const outcome: CallOutcome = ending || driver.cancelled() ? { ok: false } : await driver.dispatch(turn, index)
    outcomes.push(outcome)
    if (!outcome.ok && outcome.fatal) ending = { status: 'error', error: `The tool ${name} failed: ${outcome.error}` }
    if (driver.cancelled()) ending ??= { status: 'cancelled' }
  }
  return { outcomes, ending }
}

/** How a run ends whose last turn is this one. */
async function endingAfter(driver: Driver, { completion, calls, stopReason }: Turn): Promise<RunEnd> {
  if (calls.length > 0 && forbidsCalls(completion, stopReason)) {
    const why = completion.refusal ? `refused: ${completion.refusal}` : `stopped with ${completion.finish_reason}.`
    return { status: 'model_error', error: `No tool call was run, because the model ${why}` }
  }
  // Calls come first: text beside them is never the answer, whatever the finish reason says.
  if (calls.length > 0 || isPaused(completion)) return { status: 'max_turns' }
  const { text, media, answer = text } = completion
  if (answer === null && !media) return { status: 'model_error', error: emptyReplyError(completion) }
  // The answer that the schema describes comes only after the approval.
  if (media?.some(({ kind }) => kind === 'approval')) return { status: 'completed', answer, structured: null }
  const checked = await driver.structure(answer ?? '')
  if (checked.problem !== undefined) return { status: 'error', error: checked.problem }
  return { status: 'completed', answer, structured: checked.value }
}

/** The stop reasons that mean the same on every wire. */
const NORMAL = ['end_turn', 'max_tokens', 'tool_use', 'stop_sequence', 'refusal', 'pause_turn']

/**
 * A completion's finish reason, normalised. A test double speaks no wire and a fallback chain several,
 * so after the expected wire, any that knows the word will do.
 */
function stopReasonOf(completion: CompletionResponse, expected: Wire | undefined): string | null {
  const word = expected ? expected.stopReason(completion) : completion.finish_reason
  if (word === null || NORMAL.includes(word) || completion.native) return word
  return WIRES.map((it) => it.stopReason(completion)).find((reason) => NORMAL.includes(reason ?? '')) ?? word
}

/** The wire that a completion came on, as far as that can be told. */
function wireBehind(completion: CompletionResponse, apiSchema: string): Wire | undefined {
  return WIRES.find(({ name }) => name === (completion.native?.wire ?? apiSchema))
}
