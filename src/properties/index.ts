export { brokenInvariants } from '../report/schema/invariants.ts'
export * from './harness/index.ts'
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
