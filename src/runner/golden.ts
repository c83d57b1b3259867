// A golden's life cycle, for test runners and commands alike:
//
//   const golden = new Golden(cassette)   // refuses a recording whose golden would replace some other file
//   golden.check(report, settings)        // a test's assertion, which only notes what is to be written
//   await cassette.close()
//   await golden.save()                   // only now, so that a failed or refused run leaves the golden alone
//
// A golden is usually the Report of the cassette's traffic, but a test may give its harness's own, which knows more:
// that the run was cancelled, say. Such a golden notes where it differed from the traffic when it was written,
//
//   "differs_from_traffic": { "final_message": "5f0c81d2" }
//
// with a digest of both values. So `respool verify` passes over just those differences, until either side changes.
//
// A golden is compared exactly, so it must hold the token counts of the cassette that is on disk. Recording again may
// keep the old cassette, whose counts differ a little from the live ones. The traffic's Report is then made from that
// cassette. A harness's own cannot be, so the old cassette stays only if the old golden can stay with it.

import { hash } from 'node:crypto'
import { type Cassette, isTrafficReport, reportOfTraffic } from '../api/cassette.ts'
import { readCassetteIfSound } from '../cassette/file.ts'
import type { Recording } from '../cassette/log.ts'
import type { Retrofit } from '../cassette/retrofit.ts'
import { RespoolError } from '../core/errors.ts'
import { asObject, canonicalJson, type Json, jsonEqual } from '../core/json/values.ts'
import { shownPath } from '../core/text/printable.ts'
import type { Session } from '../engine/session.ts'
import { sessionOf } from '../engine/session-of.ts'
import { stagingJob } from '../engine/stage.ts'
import { type Change, formatChanges } from '../report/diff/change.ts'
import { diffExactly, diffReports } from '../report/diff/diff-reports.ts'
import type { FailKind } from '../report/diff/fail-kinds.ts'
import { goldenPath, readGolden, readReplaceableGolden, writeGolden } from '../report/golden.ts'
import { formatReport, parseReport } from '../report/schema/parse-report.ts'
import type { Report } from '../report/schema/report.ts'
import { driftFrom } from './drift.ts'
import { rewriteAsTraffic, rewriteReport, withPlaceholders } from './own-report.ts'

export interface GoldenSettings {
  /** Which goldens a replay may write: `all` under `-u`, `none` in CI, and otherwise `new`. */
  update: 'all' | 'new' | 'none'
  /** The command that updates this golden. */
  updateCommand(): string
  /** The command that records the test again. */
  recordCommand(): string
  /** The kinds of difference that fail a run in the mode `live`. */
  failOn?: FailKind[] | undefined
}

export interface SavedGolden {
  /** What became of the file. `undefined` when it stayed as it was. */
  outcome: 'written' | 'updated' | undefined
  /** How behaviour differs from the old golden's, if there was one that could be read. */
  changes: Change[] | undefined
}

/** The Report that `check` was given. */
interface Checked {
  /** As a golden stores it. */
  stored: Report
  /** It is `cassette.report()`, and is not known to have been made before the traffic ended. */
  isTraffic: boolean
  matchesOld: boolean
  /** It matches the old golden if token counts are left out. */
  behavesAsOld: boolean
}

/** A test's Report must have every field of its golden, whichever harness it names. */
const changesInTest = (golden: Report, report: Report, usageTolerance = 0) =>
  diffExactly(golden, report, { countsLosses: true, usageTolerance })

/** The golden of one open cassette. */
export class Golden {
  readonly path: string
  /** Whether there is something to save: the run is a recording, or `check` was given a Report that is to be kept. */
  isDue: boolean
  readonly #cassette: Cassette
  readonly #session: Session
  #checked: Checked | undefined

  /** Call this before the first live call. */
  constructor(cassette: Cassette) {
    this.path = goldenPath(cassette.path)
    this.#cassette = cassette
    this.#session = sessionOf(cassette)
    this.#session.mayKeepFile = () => this.#suitsOldCassette()
    this.isDue = this.#session.policy.atEnd === 'save'
    if (this.isDue) readReplaceableGolden(this.path)
  }

  /** Why the Report does not match, or `undefined` if it does. Any Report matches while recording or updating. */
  check(report: Report, settings: GoldenSettings): string | undefined {
    const { update, updateCommand } = settings
    // The bindings are taken now, while the test's temporary folders and its fake clock are still there.
    const bindings = isTrafficReport(report) ? undefined : this.#session.redacted().bindings
    const hidden = this.#withoutSecrets(bindings ? withPlaceholders(report, bindings) : report)
    // Parsing refuses a Report that could not be read back.
    const stored = parseReport(formatReport(hidden), 'The argument of toMatchGolden()')
    if (this.#checked && changesInTest(stored, this.#withoutSecrets(this.#checked.stored)).length > 0) {
      const problem = 'A test has one golden, and this one gave toMatchGolden() two different Reports.'
      throw new RespoolError('usage', `${problem} Call it once, at the end.`)
    }

    if (this.#cassette.mode === 'live') return this.#checkDrift(stored, settings)
    const job = stagingJob()
    // The rules that would hide this run's noise are not written yet.
    if (job === 'learn') return undefined
    const mayWrite = job === undefined
    const replaces = this.#session.goesLive || (update === 'all' && mayWrite)
    const old = replaces ? readReplaceableGolden(this.path) : readGolden(this.path)
    // A placeholder may stand for the very text that was recorded, such as a date in a fixture, which nothing hides.
    const filled = (it: Report) => (bindings ? rewriteReport(it, bindings.fillBound) : it)
    const matches = (usageTolerance: number) => {
      const same = (a: Report, b: Report) => changesInTest(a, b, usageTolerance).length === 0
      return (
        old !== undefined &&
        (same(old, stored) || same(old, report) || [filled(stored), report].some((it) => same(filled(old), it)))
      )
    }
    const matchesOld = matches(0)
    const behavesAsOld = matchesOld || matches(Infinity)
    this.#checked = { stored, isTraffic: bindings === undefined, matchesOld, behavesAsOld }
    this.isDue = replaces || (!old && update === 'new' && mayWrite)

    if (replaces || matchesOld || (!old && update !== 'none')) return undefined
    const where = shownPath(this.path)
    if (!old)
      return `There is no golden, and CI writes none   ${where}\n\n  Write it, then commit it:   ${updateCommand()}`
    const headline = `The agent's behaviour differs from its golden   ${where}`
    return `${headline}\n\n${formatChanges(changesInTest(old, stored))}\n\n  If that is intended:   ${updateCommand()}`
  }

  /** Prints the differences that do not fail the run. */
  #checkDrift(report: Report, { update, recordCommand, failOn }: GoldenSettings): string | undefined {
    const [golden, where] = [readGolden(this.path), shownPath(this.path)]
    if (!golden) {
      const problem = `There is no golden to compare the live run with   ${where}\n\n  Record one:   ${recordCommand()}`
      // As on replay, only CI insists on one.
      if (update === 'none') return problem
      console.error(problem)
      return undefined
    }
    const { failing, others } = driftFrom(golden, report, this.#session, failOn)
    if (failing) {
      const headline = `The live run has drifted from its golden   ${where}`
      const rest = others && `These differences would not fail it:\n${others}`
      return [headline, failing, rest, `  If that is intended:   ${recordCommand()}`].filter(Boolean).join('\n\n')
    }
    if (others) console.error(`The live run passes, and differs from ${where}:\n${others}`)
    return undefined
  }

  /** Call this once the cassette has closed. Writes the Report that was checked, or else that of the traffic. */
  async save(): Promise<SavedGolden> {
    const { goesLive, replays, keptFile } = this.#session
    const traffic = await this.#cassette.report()
    const old = this.#oldGolden()
    // A kept cassette has other token counts, so its Report cannot tell whether the checked one was the traffic's.
    const checked = keptFile ? this.#checked : this.#checkedAgainst(traffic)

    // An update that found nothing to do is a replay, and leaves a golden that matches as it is.
    const isCurrent = old && (checked ? checked.matchesOld : compareWithTraffic(old, traffic).changes.length === 0)
    if (goesLive && replays && keptFile && isCurrent) return { outcome: undefined, changes: [] }

    let golden: Report
    if (!checked) golden = goldenOfTraffic(traffic, old)
    else if (checked.isTraffic) golden = goldenOfTraffic(traffic, old, changesInTest)
    else {
      // A harness's own Report may have a new `session_id` in every run, which is no reason to rewrite a file.
      const keepsOld = replays ? checked.matchesOld : keptFile
      golden = withDifferences(old && keepsOld ? old : checked.stored, traffic)
    }
    return { outcome: writeGolden(this.path, golden), changes: old && diffReports(old, golden) }
  }

  /** Whether the golden that is to be saved will match a replay of the cassette that is on disk now. */
  async #suitsOldCassette(): Promise<boolean> {
    if (!this.#checked) return true
    const traffic = await this.#cassette.report()
    const [checked, old] = [this.#checkedAgainst(traffic), this.#oldGolden()]
    if (checked?.isTraffic) return true
    const recorded = checked?.behavesAsOld && readCassetteIfSound(this.#cassette.path)
    if (!old || !recorded) return false
    const oldTraffic = await reportOfTraffic(recorded)
    // The old golden must stand to the old traffic as the new Report stands to the new.
    const [before, after] = [withDifferences(old, oldTraffic), withDifferences(checked.stored, traffic)]
    return jsonEqual(before.differs_from_traffic, after.differs_from_traffic)
  }

  /** Brings the checked Report up to the end of the run: more calls may have followed, and more secrets be known. */
  #checkedAgainst(traffic: Report): Checked | undefined {
    if (this.#checked) {
      this.#checked.stored = this.#withoutSecrets(this.#checked.stored)
      this.#checked.isTraffic &&= changesInTest(this.#checked.stored, traffic).length === 0
    }
    return this.#checked
  }

  #oldGolden(): Report | undefined {
    const found = readReplaceableGolden(this.path)
    return found && this.#withoutSecrets(found)
  }

  #withoutSecrets(report: Report): Report {
    const { secrets } = this.#session
    secrets.catchUp()
    return rewriteReport(report, secrets.find)
  }
}

/** A Report as a golden holds it. */
type StoredReport = Report & { differs_from_traffic?: Json }

/** The golden for a cassette's traffic. It keeps the old golden's harness name, and the keys that we do not know. */
export function goldenOfTraffic(
  traffic: Report,
  old: Report | undefined,
  diff: (old: Report, traffic: Report) => Change[] = diffExactly,
): Report {
  if (!old) return traffic
  // What a harness wrote under its own name may say more than traffic can, so it stays while it is true.
  if (old.harness !== traffic.harness && diff(old, traffic).length === 0) return old
  const { stop_reason, prompt, actions, empty_replies, differs_from_traffic, ...kept }: StoredReport = old
  return { ...kept, ...traffic, harness: old.harness }
}

/** The golden for a cassette that has been given new rules. One that was out of date stays so. */
export async function retrofittedGolden(
  golden: StoredReport,
  old: Recording,
  { recording, finders }: Retrofit,
): Promise<Report> {
  const [before, after] = [await reportOfTraffic(old), await reportOfTraffic(recording)]
  const { changes, isOwn } = compareWithTraffic(golden, before)
  if (changes.length === 0 && !isOwn && golden.harness === before.harness) return goldenOfTraffic(after, golden)
  const rewritten = rewriteAsTraffic(golden, finders)
  return changes.length === 0 ? withDifferences(rewritten, after) : rewritten
}

export interface TrafficComparison {
  /** From the golden to the traffic, without what a harness is known to report differently. */
  changes: Change[]
  /** Whether the golden says things that the traffic does not, so that only its test can write it again. */
  isOwn: boolean
}

/** Compares a golden with the Report of its cassette. */
export function compareWithTraffic(golden: StoredReport, traffic: Report): TrafficComparison {
  const visible = withoutUnsentEnding(golden, traffic)
  const noted = asObject(golden.differs_from_traffic)
  const changes = diffExactly(visible, traffic)
  const digests = digestsOf(changes)
  return {
    changes: changes.filter(({ where }) => noted[where] !== digests[where]),
    isOwn:
      golden.differs_from_traffic !== undefined ||
      (visible !== golden && diffExactly(golden, visible, { countsLosses: false }).length > 0),
  }
}

function withDifferences({ differs_from_traffic, ...report }: StoredReport, traffic: Report): StoredReport {
  const changes = diffExactly(withoutUnsentEnding(report, traffic), traffic)
  return changes.length === 0 ? report : { ...report, differs_from_traffic: digestsOf(changes) }
}

/** For each place that changed, a digest of its values on both sides. */
function digestsOf(changes: Change[]): Record<string, string> {
  const digests = [...Map.groupBy(changes, ({ where }) => where)].map(([where, here]) => {
    const values = canonicalJson(here.map(({ before, after }) => [before, after]))
    return [where, hash('sha256', values).slice(0, 8)]
  })
  return Object.fromEntries(digests)
}

/**
 * When a run stops after a turn with tool calls, no request carries their results, and nothing tells a limit on turns
 * from a cancellation or a tool's fatal error. This gives the golden as traffic would show such a run.
 */
function withoutUnsentEnding(golden: Report, traffic: Report): Report {
  const couldStop = ['max_turns', 'cancelled', 'error'].includes(golden.status)
  if (!couldStop || traffic.status !== 'max_turns' || golden.turns !== traffic.turns) return golden
  const firstUnsent = golden.tool_calls.length - (traffic.turn_details?.at(-1)?.calls.length ?? 0)
  return {
    ...golden,
    status: traffic.status,
    error: traffic.error,
    tool_calls: golden.tool_calls.map((call, i) =>
      i < firstUnsent ? call : { ...call, ok: false, output: null, denial_reason: undefined },
    ),
    turn_details: golden.turn_details?.map((turn, i) =>
      i < golden.turns - 1 ? turn : { ...turn, calls: turn.calls.map(({ name }) => ({ name })) },
    ),
  }
}
