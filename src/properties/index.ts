export { brokenInvariants } from '../report/schema/invariants.ts'
export { checkHarness } from './harness/check-harness.ts'
export { type FaultChoice, type InjectedFault, injectFault } from './harness/inject-fault.ts'
export { HarnessFailure } from './harness/judge/harness-failure.ts'
export { brokenRequestRules } from './harness/judge/request-rules.ts'
export type { HarnessOptions, HarnessSummary, InconclusiveCause } from './harness/options.ts'
export {
  cut,
  modelText,
  pieceLengths,
  reportUsage,
  script,
  scriptedReply,
  secretValue,
  wireName,
} from './invariants/arbitraries.ts'
export {
  cassettesAreExact,
  replayRepeatsTheRecording,
  secretsStayOut,
  ttftIsNeverZero,
} from './invariants/cassette-invariants.ts'
export {
  diffSeesBehaviour,
  framingDoesNotMatter,
  reportsAreSound,
  reportsStayReadable,
  toolCallsComeFirst,
  usageAddsUp,
} from './invariants/invariants.ts'
