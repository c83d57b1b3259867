export { brokenInvariants } from '../report/invariants.ts'
export {
  cut,
  modelText,
  pieceLengths,
  reportUsage,
  script,
  scriptedReply,
  secretValue,
  wireName,
} from './arbitraries.ts'
export { cassettesAreExact, replayRepeatsTheRecording, secretsStayOut, ttftIsNeverZero } from './cassette-invariants.ts'
export * from './harness/index.ts'
export {
  diffSeesBehaviour,
  framingDoesNotMatter,
  reportsAreSound,
  reportsStayReadable,
  toolCallsComeFirst,
  usageAddsUp,
} from './invariants.ts'
