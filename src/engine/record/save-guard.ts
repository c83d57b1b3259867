// What a recording may not replace: a file that is no cassette of ours, and a good run.

import { existsSync, statSync } from 'node:fs'
import { claimedFormat } from '../../cassette/file.ts'
import { decodeCassette, FORMAT_VERSION } from '../../cassette/format/decode.ts'
import { type Exchange, exchangesOf, type Recording } from '../../cassette/log.ts'
import { invalidFile, RespoolError } from '../../core/errors.ts'
import { followLinks, readBytes, readText } from '../../core/files.ts'
import { excerpt, shownPath } from '../../core/text/printable.ts'
import { conversationsOf } from '../../report/conversations/conversations.ts'
import { goldenPath } from '../../report/golden.ts'
import type { Rules } from '../../values/rules.ts'
import { isModelPath, wireOf } from '../../wire/registry.ts'
import { isRetryableStatus, ProviderError } from '../../wire/reply/provider-error.ts'
import { routeOf } from '../match/route.ts'
import { SideTraffic } from '../side-traffic.ts'

/** The rules of the cassette that a recording is about to replace, which it keeps. */
export function rulesAt(path: string): Rules | undefined {
  try {
    const text = readText(path, 'cassette')
    return /rules["']?\s*:/.test(text) ? decodeCassette(text, path).rules : undefined
  } catch (error) {
    if (error instanceof RespoolError) return undefined
    throw error
  }
}

export function whyTargetIsRefused(path: string): RespoolError | undefined {
  try {
    checkTarget(path)
    return undefined
  } catch (error) {
    if (error instanceof RespoolError) return error
    throw error
  }
}

/** Throws unless a recording may be saved at `path`. A damaged cassette may be replaced: that is how it is repaired. */
export function checkTarget(path: string): void {
  const refuse = (problem: string) => invalidFile(shownPath(path), problem)
  const text = existsSync(path) ? readBytes(path, 'cassette').toString() : ''
  const format = claimedFormat(text)
  if (format === undefined && text.trim() !== '') {
    const advice = 'Name another file, such as cassettes/agent.yaml, or delete this one.'
    throw refuse(`this file is no cassette, and recording would replace it. ${advice}`)
  }
  if (format !== undefined && format > FORMAT_VERSION) {
    throw refuse(
      `a newer respool wrote this cassette, in format ${format}, and recording would replace it. Upgrade respool.`,
    )
  }
  const shared = whyGoldenIsShared(path)
  if (shared) throw refuse(shared)
}

/** The problem with `a.yaml` if `a.yml` is a cassette too: both have the golden `a.report.json`. */
export function whyGoldenIsShared(path: string): string | undefined {
  const stem = path.replace(/\.ya?ml$/i, '')
  const rival = [stem, `${stem}.yaml`, `${stem}.yml`].find(
    (it) => it !== path && isCassette(it) && followLinks(it) !== followLinks(path),
  )
  return (
    rival && `this cassette and ${shownPath(rival)} would share the golden ${shownPath(goldenPath(path))}. Rename one.`
  )
}

export const isCassette = (path: string): boolean =>
  existsSync(path) && statSync(path).isFile() && claimedFormat(readBytes(path, 'cassette').toString()) !== undefined

/** Why a recording must not be saved over `old`, if there is a reason. */
export function whyNotSaved(fresh: Recording, old: Recording | undefined): string | undefined {
  // An outage of telemetry says nothing about the run.
  const side = new SideTraffic(fresh.rules?.sideTraffic)
  const counts = ({ request }: Exchange) => [undefined, 'lookup'].includes(side.kindOfRecorded(request))
  const [now, before] = [exchangesOf(fresh).filter(counts), old ? exchangesOf(old).filter(counts) : []]
  const hadReplies = before.some(succeeded)
  if (now.length === 0 && (fresh.entries.length === 0 || hadReplies)) {
    return 'no request was recorded. Check that the calls are awaited, and that the cassette captures them.'
  }
  const failure = hadReplies ? (newModelFailure(now, before) ?? newHttpFailure(now, before)) : undefined
  return failure && `${failure} The old cassette did not end that way. To record a failure on purpose, delete it first.`
}

const succeeded = ({ response: { status, end } }: Exchange) => status > 0 && status < 400 && end !== 'reset'

/** A conversation that ends in a provider's failure, where the old run has no failure of that kind to set against it. */
function newModelFailure(now: Exchange[], before: Exchange[]): string | undefined {
  const known = lastFailures(before).map(({ kind }) => kind)
  for (const { kind, status, message } of lastFailures(now)) {
    if (known.includes(kind)) known.splice(known.indexOf(kind), 1)
    else {
      const cause = `${status ? `HTTP ${status}, ` : ''}${excerpt(message, 160).replace(/\.$/, '')}`
      return `the run ended in a failed model call (${cause}).${REMEDIES[kind] ?? ''}`
    }
  }
  return undefined
}

const REMEDIES: Partial<Record<ProviderError['kind'], string>> = {
  auth: ' Check the API key.',
  transport: ' Check the network and the base URL.',
}

/** A failure that a retry or a fallback made good is not the last of its conversation. Nor is the agent's own hanging up one. */
function lastFailures(exchanges: Exchange[]): ProviderError[] {
  return conversationsOf(exchanges).flatMap(({ calls }) =>
    calls.slice(-1).flatMap(({ outcome, exchange: { response } }) => {
      const hungUp = (response.end === 'aborted' || response.end === 'open') && response.status < 400
      return outcome instanceof ProviderError && !hungUp ? outcome : []
    }),
  )
}

/** Any other request that last failed, where it used to succeed. A 404 is an ordinary answer, unless a model's API gives it. */
function newHttpFailure(now: Exchange[], before: Exchange[]): string | undefined {
  const [last, lastBefore] = [lastOfEachRoute(now), lastOfEachRoute(before)]
  const nothingWorked = !now.some(succeeded)
  for (const [route, exchange] of last) {
    const { status, end } = exchange.response
    const isOutage = end === 'reset' || status === 401 || status === 403 || isRetryableStatus(status)
    const failed = isOutage || (status >= 400 && (nothingWorked || isModelPath(route.replace(/\?.*/, ''))))
    const old = lastBefore.get(route)
    if (failed && (old ? succeeded(old) : nothingWorked)) {
      return `${excerpt(route, 120)} failed (${end === 'reset' ? 'the connection broke' : `HTTP ${status}`}).`
    }
  }
  return undefined
}

function lastOfEachRoute(exchanges: Exchange[]): Map<string, Exchange> {
  const others = exchanges.filter(({ request }) => !wireOf(request))
  return new Map(
    others.map((exchange) => {
      const { host = '', target } = routeOf(exchange.request.url)
      return [`${exchange.request.method} ${host}${target}`, exchange]
    }),
  )
}
