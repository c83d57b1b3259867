// A small coding agent. It knows nothing of respool.
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { resolve, sep } from 'node:path'
import { generateText, type LanguageModel, stepCountIs, streamText, tool } from 'ai'
import { z } from 'zod'

const MAX_STEPS = 10

export interface AgentOptions {
  model: LanguageModel
  cwd: string
  task: string
}

export async function codingAgent({ model, cwd, task }: AgentOptions): Promise<string> {
  const result = streamText({
    model,
    instructions: [
      `You are a coding agent working in ${cwd}.`,
      `Today is ${new Date().toISOString().slice(0, 10)}.`,
      'Never delete files without asking.',
    ].join('\n'),
    prompt: task,
    tools: { ...readTools(cwd), write_file: writeTool(cwd), delegate: delegateTool(model, cwd) },
    stopWhen: stepCountIs(MAX_STEPS),
  })
  return await result.text
}

/** The SDK runs the calls of one turn together, so two of these are two sub-agents in parallel. */
function delegateTool(model: LanguageModel, cwd: string) {
  return tool({
    description: 'Give a question to a read-only sub-agent.',
    inputSchema: z.object({ question: z.string() }),
    execute: async ({ question }) => {
      const { text } = await generateText({
        model,
        instructions: `You answer questions about the code in ${cwd}. Be brief.`,
        prompt: question,
        tools: readTools(cwd),
        stopWhen: stepCountIs(MAX_STEPS),
      })
      return text
    },
  })
}

function readTools(cwd: string) {
  return {
    list_files: tool({
      description: 'List the files of the project.',
      inputSchema: z.object({}),
      execute: async () => (await readdir(cwd)).sort().join('\n'),
    }),
    read_file: tool({
      description: 'Read a file.',
      inputSchema: z.object({ path: z.string() }),
      execute: ({ path }) => readFile(inside(cwd, path), 'utf8'),
    }),
  }
}

function writeTool(cwd: string) {
  return tool({
    description: 'Create or replace a file.',
    inputSchema: z.object({ path: z.string(), content: z.string() }),
    execute: async ({ path, content }) => {
      await writeFile(inside(cwd, path), content)
      return `Wrote ${path}`
    },
  })
}

function inside(cwd: string, path: string): string {
  const file = resolve(cwd, path)
  if (!file.startsWith(cwd + sep)) throw new Error(`${path} is outside the project.`)
  return file
}
