// The invariants that involve a cassette. Each is a fast-check property of respool's code, unless you pass your own.

import assert from 'node:assert/strict'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { httpProvider } from '../../agent/providers/http-provider.ts'
import type { Provider } from '../../agent/providers/provider.ts'
import { runAgent } from '../../agent/run-agent.ts'
import type { Cassette } from '../../api/cassette.ts'
import { openCassette } from '../../api/open-cassette.ts'
import { firstDifference, readCassette } from '../../cassette/file.ts'
import { decodeCassette } from '../../cassette/format/decode.ts'
import { encodeCassette } from '../../cassette/format/encode.ts'
import { type Exchange, exchangesOf, type Recording } from '../../cassette/log.ts'
import { sessionOf } from '../../engine/session-of.ts'
import { diffReports } from '../../report/diff/diff-reports.ts'
import { formatReport } from '../../report/schema/parse-report.ts'
import type { Report } from '../../report/schema/report.ts'
import { fetchThrough } from '../../transport/fetch/fetch.ts'
import { parseCompletion } from '../../wire/model/completion.ts'
import { type WireName, wireNamed } from '../../wire/registry.ts'
import { completionOf } from '../../wire/reply/read-reply.ts'
import { encodeReply, type ScriptedTurn, scriptedResponse } from '../../wire/scripted/replies.ts'
import { cut, pieceLengths, script, scriptedReply, secretValue, wireName } from './arbitraries.ts'
import { recordings } from './exchange-arbitraries.ts'
import { echoTools } from './invariants.ts'

const throughText = async (recording: Recording, save = (text: string): string | Promise<string> => text) =>
  decodeCassette(await save(encodeCassette(recording)), 'cassette')

/** Writing and then reading gives back every entry and rule exactly. `save` edits the text in between, as a formatter would. */
export function cassettesAreExact(save?: (text: string) => string | Promise<string>) {
  const comparable = ({ request, response }: Exchange) => ({
    request: { ...request, json: JSON.stringify(request.json), bytes: request.bytes && Buffer.from(request.bytes) },
    response: { ...response, frames: response.frames.map((frame) => Buffer.from(frame)) },
  })
  return fc.asyncProperty(recordings(), async (recording) => {
    const back = await throughText(recording, save)
    assert.deepEqual(exchangesOf(back).map(comparable), exchangesOf(recording).map(comparable))
    assert.equal(firstDifference(recording, back), undefined)
  })
}

/** `ttft_ms` is `null` exactly when nothing measured it, and else at least 1: when read, stored and parsed. */
export function ttftIsNeverZero(parse = parseCompletion) {
  return fc.asyncProperty(
    wireName(),
    scriptedReply(),
    fc.boolean(),
    fc.option(fc.nat(3)),
    async (name, reply, stream, delay) => {
      const wire = wireNamed(name)
      const encoded = encodeReply(wire, reply, { stream })
      const response = {
        ...encoded,
        delays: delay === null ? null : encoded.frames.map(() => delay),
        end: 'complete' as const,
      }
      const completion = completionOf(wire, response)
      const { ttft_ms } = completion
      assert.ok(
        stream && delay !== null ? ttft_ms !== null && ttft_ms >= 1 : ttft_ms === null,
        `ttft_ms is ${ttft_ms}.`,
      )
      const request = { method: 'GET', url: 'https://models.example/' }
      const [stored] = exchangesOf(await throughText({ entries: [{ request, response }], variables: {} }))
      assert.equal(stored && completionOf(wire, stored.response).ttft_ms, ttft_ms)
      assert.equal(parse(JSON.stringify(completion)).ttft_ms, ttft_ms)
      assert.equal(parse(JSON.stringify({ ...completion, ttft_ms: 0 })).ttft_ms, null)
    },
  )
}

type Agent = (provider: Provider, prompt: string, cassette: Cassette) => Promise<Report>

const referenceAgent: Agent = (provider, prompt) => runAgent({ provider, prompt, tools: echoTools() })

/** An agent that is recorded and then replayed gives the same Report, and so does its cassette, to the byte. */
export function replayRepeatsTheRecording(agent = referenceAgent) {
  return fc.asyncProperty(wireName(), script(), pieceLengths(), (wire, replies, lengths) =>
    withScratchFile(async (path) => {
      const recorded = await runOn(path, wire, (provider, cassette) => agent(provider, 'Go.', cassette), {
        replies,
        lengths,
      })
      const replayed = await runOn(path, wire, (provider, cassette) => agent(provider, 'Go.', cassette))
      assert.deepEqual(diffReports(recorded.own, replayed.own), [])
      assert.equal(formatReport(replayed.seen), formatReport(recorded.seen))
    }),
  )
}

const SECRET_PLACES = ['prompt', 'text', 'reasoning', 'arguments', 'JSON in arguments'] as const

/** A secret, wherever it is and however it is split, is in neither the file nor what its fragments join to. */
export function secretsStayOut(declare = (cassette: Cassette, secret: string): unknown => cassette.secret(secret)) {
  const places = fc.subarray([...SECRET_PLACES], { minLength: 1 })
  return fc.asyncProperty(wireName(), secretValue(), places, pieceLengths(), (wire, secret, where, lengths) =>
    withScratchFile(async (path) => {
      const at = (place: (typeof SECRET_PLACES)[number]) => (where.includes(place) ? `key=${secret}\n` : 'nothing')
      const args = { plain: at('arguments'), nested: JSON.stringify({ value: at('JSON in arguments') }) }
      const replies = [
        { text: at('text'), reasoning: at('reasoning'), toolCalls: [{ name: 'bash', arguments: args }] },
        { text: at('text') },
      ]
      const agent = (provider: Provider, cassette: Cassette) => {
        declare(cassette, secret)
        return referenceAgent(provider, at('prompt'), cassette)
      }
      const { seen } = await runOn(path, wire, agent, { replies, lengths })
      const joined = exchangesOf(readCassette(path)).map(({ request, response }) => [
        request,
        completionOf(wireNamed(wire), response),
      ])
      // The secret's first and last characters need no escaping, so they show it however it is escaped.
      const traces = new RegExp(`=${secret.slice(0, 3)}|${secret.slice(-3)}(?:\\n|\\\\+n)`)
      assert.doesNotMatch((await readFile(path, 'utf8')) + JSON.stringify([joined, seen]), traces)
    }),
  )
}

async function withScratchFile(use: (path: string) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'respool-property-'))
  await use(join(folder, 'run.yaml')).finally(() => rm(folder, { recursive: true }))
}

/** Records `model`'s replies with no network, or without it replays. Gives the agent's own Report and the cassette's. */
async function runOn(
  path: string,
  wire: WireName,
  agent: (provider: Provider, cassette: Cassette) => Promise<Report>,
  model?: { replies: ScriptedTurn[]; lengths: number[] },
): Promise<{ own: Report; seen: Report }> {
  const cassette = await openCassette(path, { mode: model ? 'record' : 'replay' })
  let turn = 0
  const upstream = async () =>
    scriptedResponse(wire, model?.replies[turn] ?? '', {
      seed: String(turn++),
      split: (text) => cut(text, model?.lengths ?? []),
    })
  const fetch = fetchThrough((call) => sessionOf(cassette).handle(call, upstream))
  const own = await agent(httpProvider({ wire, model: 'scripted', baseUrl: 'http://127.0.0.1:9', fetch }), cassette)
  const seen = await cassette.report()
  await cassette.close()
  return { own, seen }
}
