// The invariants of the run loop and the Report. Each is a fast-check property of respool's code, unless you pass your own.
import assert from 'node:assert/strict'
import * as fc from 'fast-check'
import { runAgent } from '../../agent/run-agent.ts'
import type { JsonObject } from '../../core/json/values.ts'
import { diffReports } from '../../report/diff/diff-reports.ts'
import { brokenInvariants } from '../../report/schema/invariants.ts'
import { formatReport, parseReport } from '../../report/schema/parse-report.ts'
import type { Report } from '../../report/schema/report.ts'
import { addUsage, zeroUsage } from '../../report/schema/usage.ts'
import { type WireName, wireNamed } from '../../wire/registry.ts'
import { readCompletion } from '../../wire/reply/read-reply.ts'
import { type EncodeOptions, encodeReply, type ScriptedTurn } from '../../wire/scripted/replies.ts'
import {
  cut,
  modelText,
  pieceLengths,
  reportUsage,
  script,
  scriptedReply,
  TOOL_NAMES,
  wireName,
} from './arbitraries.ts'

/** No reply with tool calls ends the run, whatever its text and finish reason. Calls run in order, once each. */
export function toolCallsComeFirst(run = runAgent) {
  return fc.asyncProperty(script(), async (replies) => {
    const ran: unknown[] = []
    const report = await reportOfScript(replies, run, (name, args) => ran.push({ name, arguments: args }))
    assert.equal(JSON.stringify(ran), JSON.stringify(replies.flatMap((reply) => reply.toolCalls)))
    assert.deepEqual(
      [report.status, report.turns, report.final_message],
      ['completed', replies.length, replies.at(-1)?.text],
    )
  })
}

/** A run's Report breaks none of the rules that `brokenInvariants` checks. */
export function reportsAreSound(run = runAgent) {
  return fc.asyncProperty(script(), async (replies) => {
    const report = await reportOfScript(replies, run)
    assert.deepEqual(brokenInvariants(report), [])
    assert.equal(report.context_usage.output_tokens, replies.at(-1)?.usage?.completion_tokens)
    if (report.turns === 1) assert.deepEqual(report.context_usage, report.usage)
  })
}

/**
 * Any split of the bytes, any fragmenting of the deltas, and the unstreamed form all give the same result.
 *
 * @example
 * await fc.assert(framingDoesNotMatter((wire, response) => myReader(response), fc.constant('openai-chat')))
 */
export function framingDoesNotMatter(
  read: (wire: WireName, response: Response) => Promise<unknown> = readCompletion,
  wires = wireName(),
) {
  return fc.asyncProperty(
    wires,
    scriptedReply(),
    pieceLengths(),
    pieceLengths(),
    async (wire, reply, deltas, chunks) => {
      const result = (options: EncodeOptions, lengths = [Infinity]) => {
        const { frames, ...init } = encodeReply(wireNamed(wire), reply, options)
        return read(wire, new Response(ReadableStream.from(cut(Buffer.concat(frames), lengths)), init))
      }
      const plain = await result({ stream: true, split: (text) => [text] })
      assert.deepEqual(await result({ stream: true, split: (text) => cut(text, deltas) }, chunks), plain)
      assert.deepEqual(await result({ stream: false }, chunks), plain)
    },
  )
}

/** Adding token counts is associative and commutative, and adding zero changes nothing. */
export function usageAddsUp(add = addUsage) {
  return fc.asyncProperty(reportUsage(), reportUsage(), reportUsage(), async (a, b, c) => {
    assert.deepEqual(add(add(a, b), c), add(a, add(b, c)))
    assert.deepEqual(add(a, b), add(b, a))
    assert.deepEqual(add(a, zeroUsage()), a)
  })
}

const LATER_FIELDS = ['stop_reason', 'context_usage', 'turn_details', 'conversations'] as const

/** A Report without its later fields reads with their defaults, and unknown fields survive. */
export function reportsStayReadable(parse: (text: string) => Report = parseReport) {
  return fc.asyncProperty(script(), fc.subarray([...LATER_FIELDS]), modelText(), async (replies, removed, extra) => {
    const report = await reportOfScript(replies)
    const stored = { ...JSON.parse(formatReport(report)), added_later: { extra } }
    for (const field of removed) delete stored[field]
    const read = parse(JSON.stringify(stored))
    assert.deepEqual(JSON.parse(formatReport(read)).added_later, { extra })
    assert.deepEqual(read.context_usage, removed.includes('context_usage') ? zeroUsage() : report.context_usage)
    assert.equal(read.stop_reason, removed.includes('stop_reason') ? undefined : report.stop_reason)
    assert.deepEqual(diffReports(read, report), [])
  })
}

/** Each changes what the agent did, and gives nothing where the Report has no such part. */
const EDITS: Record<string, (report: Report) => Partial<Report> | undefined> = {
  status: () => ({ status: 'max_turns' }),
  'stop reason': () => ({ stop_reason: 'max_tokens' }),
  answer: ({ final_message }) => ({ final_message: `${final_message} ` }),
  'structured output': () => ({ structured_output: { changed: true } }),
  usage: ({ usage }) => ({ usage: { ...usage, output_tokens: usage.output_tokens * 2 + 1000 } }),
  'call removed': ({ tool_calls: [first, ...rest] }) => first && { tool_calls: rest },
  'call renamed': ({ tool_calls: [first, ...rest] }) => first && { tool_calls: [{ ...first, name: 'other' }, ...rest] },
  'call failed': ({ tool_calls: [first, ...rest] }) =>
    first && { tool_calls: [{ ...first, ok: false, output: null }, ...rest] },
  output: ({ tool_calls: [first, ...rest] }) => first && { tool_calls: [{ ...first, output: 'other' }, ...rest] },
  argument: ({ tool_calls: [first, ...rest] }) =>
    first && { tool_calls: [{ ...first, args: { ...(first.args as JsonObject), added_argument: null } }, ...rest] },
  'sub-agent': (report) => ({ conversations: [{ ...report, conversations: undefined } as Report] }),
}

/** A Report does not differ from itself under another session id, and any change of behaviour is a difference. */
export function diffSeesBehaviour(diff: (a: Report, b: Report) => unknown[] = diffReports) {
  return fc.asyncProperty(script(), fc.constantFrom(...Object.keys(EDITS)), async (replies, name) => {
    const report = { conversations: [], ...(await reportOfScript(replies)) }
    assert.deepEqual(diff(report, { ...structuredClone(report), session_id: 'another' }), [])
    const change = EDITS[name]?.(report)
    if (change) assert.notDeepEqual(diff(report, { ...report, ...change }), [], `A changed ${name} went unseen.`)
  })
}

/** The Report that the run loop gives for a script, with tools that echo their arguments. */
function reportOfScript(
  replies: ScriptedTurn[],
  run = runAgent,
  onCall?: (name: string, args: unknown) => void,
): Promise<Report> {
  let turn = 0
  const complete = async () => {
    const { text = null, toolCalls = [], usage } = replies[turn++] ?? {}
    return { text, tool_calls: toolCalls, usage, model: 'scripted', finish_reason: 'stop' }
  }
  return run({ provider: { complete }, prompt: 'Go.', tools: echoTools(onCall), maxTurns: replies.length })
}

/** Tools whose output quotes their arguments. */
export function echoTools(onCall?: (name: string, args: unknown) => void) {
  return TOOL_NAMES.map((name) => ({
    name,
    description: `The ${name} tool.`,
    parameters: { type: 'object' },
    execute(args: unknown) {
      onCall?.(name, args)
      return `${name} got ${JSON.stringify(args)}`
    },
  }))
}
