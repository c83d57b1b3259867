import type { Exchange } from '../cassette/log.ts'
import { conversationsOf } from '../report/conversations/conversations.ts'
import type { Report } from '../report/schema/report.ts'
import { buildReport, type Run } from './loop/build-report.ts'
import { recordingDriver } from './loop/recording-driver.ts'
import { runLoop } from './loop/run-loop.ts'

/** Enough of a prompt to tell conversations apart. The cassette has the rest. */
const PROMPT_LENGTH = 200

/** Traffic with no model call, such as embeddings alone, is a run in which nothing went wrong. */
const NO_CONVERSATION: Run = {
  apiSchema: 'unknown',
  turns: [],
  ending: { status: 'completed', answer: null, structured: null },
}

/** The Report of recorded traffic, whichever harness made it. The same exchanges always give the same bytes. */
export async function reportOf(exchanges: readonly Exchange[]): Promise<Report> {
  const conversations = conversationsOf(exchanges)
  const [main = NO_CONVERSATION, ...others] = await Promise.all(
    conversations.map(async (conversation) => ({
      ...(await runLoop(recordingDriver(conversation))),
      prompt: conversations.length > 1 ? shortened(conversation.prompt) : undefined,
    })),
  )
  return buildReport(main, others)
}

function shortened(prompt: string): string {
  return prompt.length > PROMPT_LENGTH ? `${prompt.slice(0, PROMPT_LENGTH).toWellFormed()}…` : prompt
}
