// Records the sample cassettes and their goldens from the scripted server: node test/support/record-samples.ts [folder]
import { join } from 'node:path'
import { runAgent } from '../../src/index.ts'
import { calling, recordScript } from './record-script.ts'

const folder = process.argv[2] ?? join(import.meta.dirname, '../../cassettes')

const tool = (name, description, parameter, execute) => ({
  name,
  description,
  parameters: { type: 'object', properties: { [parameter]: { type: 'string' } }, required: [parameter] },
  execute: (args) => execute(args[parameter]),
})

const usage = (prompt_tokens, completion_tokens, cache_read_tokens = 0) => ({
  usage: { prompt_tokens, completion_tokens, cache_read_tokens },
})

const FILES = {
  'src/retry.js': 'export const delay = (attempt) => 100 * 2 ** attempt\n',
  'src/client.js': "import { delay } from './retry.js'\n\nexport const MAX_ATTEMPTS = 3\n",
}

const readFile = tool('read_file', 'Read a file of the project.', 'path', (path) => {
  if (!FILES[path]) throw new Error(`${path} does not exist`)
  return FILES[path]
})

const samples = {
  tools: {
    wire: 'openai-chat',
    script: [
      { ...calling('read_file', { path: 'src/backoff.js' }, 'I will look for the retry code.'), ...usage(180, 24) },
      {
        text: 'It has another name.',
        toolCalls: Object.keys(FILES).map((path) => ({ name: 'read_file', arguments: { path } })),
        ...usage(236, 41, 128),
      },
      { text: 'It tries 3 times, and waits 100 ms and then 200 ms.', ...usage(331, 18, 192) },
    ],
    run: (provider) =>
      runAgent({
        provider,
        system: 'You answer questions about a project.\nRead the code before you answer.',
        prompt: 'How does the client retry?',
        tools: [readFile],
      }),
  },
  retry: {
    wire: 'openai-responses',
    script: [
      { error: { status: 429, message: 'Too many requests. Try again shortly.' }, headers: { 'retry-after': '0' } },
      { text: 'Wait longer after each failed attempt.', ...usage(32, 9) },
    ],
    run: (provider) => runAgent({ provider, prompt: 'Explain backoff in one line.' }),
  },
  'sub-agents': {
    wire: 'anthropic',
    script: [
      {
        reasoning: 'The two files are independent, so each can have its own reviewer.',
        toolCalls: Object.keys(FILES).map((path) => ({ name: 'delegate', arguments: { task: `Review ${path}` } })),
        ...usage(210, 62),
      },
      { ...calling('read_file', { path: 'src/retry.js' }), ...usage(140, 19) },
      { text: 'The delay has no upper limit.', ...usage(188, 9) },
      { ...calling('read_file', { path: 'src/client.js' }), ...usage(140, 19) },
      { text: 'It imports delay and never uses it.', ...usage(192, 10) },
      { text: 'Two findings: the delay has no cap, and client.js has an unused import.', ...usage(318, 21, 192) },
    ],
    run(provider) {
      const delegate = tool('delegate', 'Give a task to a reviewer.', 'task', async (prompt) => {
        const review = await runAgent({ provider, system: 'You review one file.', prompt, tools: [readFile] })
        return review.final_message
      })
      return runAgent({ provider, system: 'You lead a code review.', prompt: 'Review src/.', tools: [delegate] })
    },
  },
  'structured-output': {
    wire: 'gemini',
    script: [{ text: '{"label":"bug","urgent":true}', ...usage(58, 11) }],
    run: (provider) =>
      runAgent({
        provider,
        prompt: 'Classify this ticket: "Checkout fails for every customer."',
        outputSchema: {
          type: 'object',
          properties: { label: { enum: ['bug', 'question'] }, urgent: { type: 'boolean' } },
          required: ['label', 'urgent'],
        },
      }),
  },
}

for (const [name, { run, ...server }] of Object.entries(samples)) {
  await recordScript(join(folder, `${name}.yaml`), { ...server, delayMs: 5 }, run)
}
