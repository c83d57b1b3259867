// The way of a call that has no match, under a policy that goes live: through the gate, to the recorder.
import type { RespoolError } from '../../core/errors.ts'
import type { Json } from '../../core/json/values.ts'
import { wireOf } from '../../wire/registry.ts'
import type { Call, Upstream } from '../call.ts'
import type { HttpRequest } from '../match/live-request.ts'
import { refusal } from '../replay/miss-reply.ts'
import type { Updater } from '../update/updater.ts'
import type { Gate } from './gate.ts'
import type { Recorder } from './recorder.ts'

export class LiveCalls {
  readonly #gate: Gate
  readonly #recorder: Recorder
  readonly #updater: Updater | undefined

  /** With an `updater`, the run has replayed calls too. */
  constructor(gate: Gate, recorder: Recorder, updater: Updater | undefined) {
    this.#gate = gate
    this.#recorder = recorder
    this.#updater = updater
  }

  async forward(call: Call, live: HttpRequest, upstream: Upstream, isMarked = false): Promise<Response> {
    const [gate, updater] = [this.#gate, this.#updater]
    if (!isMarked) gate.claimFile()
    updater?.check(call, live)
    const renewing = gate.failure ? undefined : updater?.tokens.renew(call)
    const prepared = gate.failure ? undefined : updater?.mcpSessions.prepared(call, upstream)
    const send = gate.pass(call, live.read(), prepared ?? upstream, renewing && (await renewing))
    if (renewing) call.signal?.throwIfAborted()
    if (!send) return refusal(firstLineOf(gate.failure as RespoolError), wireOf(live.read()))
    if (isMarked) return this.#recorder.forwardMarked(call, live.read(), send)
    const [held = send, follower] = updater?.forwarding(call, live, send) ?? []
    return this.#recorder.forward(call, live.read(), held, follower)
  }

  checkToolRequest(target: string, headers: Iterable<[string, string]>): RespoolError | undefined {
    return this.#updater && this.#gate.checkToolRequest(target, headers)
  }

  /** For a message that cannot go live, since those before it on its socket were replayed. */
  refuseMessage(call: Call): Response {
    const problem = 'has no recorded reply, and a WebSocket that began as a replay cannot go on live. Nothing was sent.'
    this.#gate.stopForRecording(`${this.#gate.nameOf(call)} ${problem}`)
    return refusal(firstLineOf(this.#gate.failure as RespoolError))
  }

  async runTool(name: string, args: Json[], run: () => Promise<unknown>): Promise<unknown> {
    const gate = this.#gate
    gate.claimFile()
    gate.check(JSON.stringify(args), `the tool ${name}`)
    if (gate.failure) throw gate.failure
    return this.#recorder.runTool(name, args, run, this.#updater?.running(name, args))
  }
}

/** The advice below it is for the reader, and not for a prompt that the app may put the error in. */
const firstLineOf = ({ message }: RespoolError) => message.replace(/\n.*/s, '')
