// What becomes of a session's log when its run is over: it is saved, staged for a command, set aside or dropped.
import { checkedText } from '../cassette/file.ts'
import { fitToRewrite } from '../cassette/leaks.ts'
import type { Recording } from '../cassette/log.ts'
import type { RespoolError } from '../core/errors.ts'
import type { LogItem } from './log.ts'
import type { Matcher } from './match/matcher.ts'
import type { Learner } from './replay/learner.ts'
import type { Replayer } from './replay/replayer.ts'
import type { SessionSettings } from './settings.ts'
import { type StagedCassette, type StagedEvidence, stage } from './stage.ts'
import type { Updater } from './update/updater.ts'

/** A run that is over. */
export interface EndedRun {
  settings: SessionSettings
  log: readonly LogItem[]
  matcher: Matcher
  replayer: Replayer
  learner: Learner | undefined
  updater: Updater | undefined
  /** The log as it may be stored. */
  redacted(): Recording
  mayKeepFile(): Promise<boolean>
}

/** What the file holds after a run that saves. */
export interface Saved {
  recording: Recording
  isNew: boolean
}

export async function endAsSuccess(run: EndedRun): Promise<Saved | undefined> {
  const { atEnd } = run.settings.policy
  if (atEnd === 'stage') stage(accepted(run) ?? findings(run))
  return atEnd === 'save' ? save(run) : undefined
}

export async function endAsFailure(run: EndedRun, failure: RespoolError | undefined): Promise<void> {
  const { policy, path } = run.settings
  if (policy.atEnd === 'stage') stage(findings(run, failure))
  if (!failure) run.updater?.mentionRecordedFailure()
  if (policy.atEnd !== 'save' || !run.log.some(({ source }) => source === 'live')) return
  const { setAside } = await import('./record/save.ts')
  setAside(path, run.redacted, run.matcher.bindings.secrets)
}

async function save({ settings, matcher, updater, redacted, mayKeepFile }: EndedRun): Promise<Saved> {
  if (updater?.isChanged === false) return { recording: settings.recording, isNew: false }
  const { claim } = settings
  const { secrets } = matcher.bindings
  const { save, saveUpdate } = await import('./record/save.ts')
  const recording = redacted()
  const fresh = { ...recording, test: (settings.test ?? recording.test)?.map((name) => secrets.scrub(name)) }
  const mayKeep = !updater && (await mayKeepFile())
  const write = () => (updater ? saveUpdate(settings, fresh, secrets) : save(settings, fresh, matcher, mayKeep))
  const saved = claim ? claim.guardSave(write) : write()
  return { recording: saved, isNew: updater !== undefined || saved === fresh }
}

/** What the run leaves for the command that started it. */
function findings(
  { settings: { path }, learner, log }: EndedRun,
  failure?: RespoolError,
): StagedCassette | StagedEvidence | undefined {
  const evidence = learner?.evidence(log.map(({ entry }) => entry))
  // A test may fail on the very noise that is being learnt, so what it saw counts all the same.
  if (evidence) return { path, refused: failure?.message, ...evidence }
  return failure && { path, refused: failure.message }
}

/** The cassette with the edits that the run has taken in, if there are any. */
function accepted({ settings, log, matcher, replayer, redacted }: EndedRun): StagedCassette | undefined {
  const { path, advice } = settings
  const mismatches = log.flatMap((item) => (item.source === 'accepted' ? item.mismatches : []))
  if (mismatches.length === 0) return undefined
  const text = checkedText(path, fitToRewrite(path, redacted(), matcher.bindings.secrets, advice.leaveOut))
  return { path, text, changes: replayer.describeEdits(mismatches) }
}
