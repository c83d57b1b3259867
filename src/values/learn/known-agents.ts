// All that respool knows of particular agents and their tools. These values change too seldom for a few quick runs to show it.
// `respool learn` adds a rule from here only to a cassette in which it finds something.
import type { LearntRule } from '../rules.ts'

export const KNOWN_NOISE: Record<string, LearntRule> = {
  // Claude Code puts its version in the system prompt.
  cc_version: { pattern: '/cc_version=([0-9a-f.]+);/' },
  // Codex counts the tokens of a command's output, and so of the times in it.
  original_token_count: { pattern: '/^([0-9]+)$/', key: 'original_token_count' },
  token_count: { pattern: '/Original token count: ([0-9]+)$/' },
  // It also times each command to a tenth of a second, which a quick one seldom passes.
  wall_time: { pattern: '/Wall time:? ([0-9.]+) seconds/' },
  // Python's test runners round a quick suite's time to 0.000s or 0.01s, until the machine is busy.
  unittest_time: { pattern: '/Ran [0-9]+ tests? in ([0-9]+[.][0-9]+s)$/' },
  pytest_time: {
    pattern: '/[0-9] (?:passed|failed|skipped|deselected|warnings?|errors?) in ([0-9]+[.][0-9]{2}s)(?: =|$)/',
  },
}
