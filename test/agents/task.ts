// What the scripted model has each agent do in fixtures/slugs, and how to tell that it was done. The tools print times,
// durations, a port, a process id and hashes, and the model repeats the last three in later calls.
import { execFileSync } from 'node:child_process'
import { expect } from 'vitest'

const NOTES = 'Slugs join their words with dashes.\n'

const callTo = (name, args) => ({ toolCalls: [{ name, arguments: args }] })
/** Unless it is told to wait, Codex answers "still running" for a command that a busy machine has slowed. */
const WAIT = { yield_time_ms: 300_000 }
/** Codex has one tool, which takes JavaScript that calls the others. */
const inCodex = (name, args) =>
  callTo('exec', `// @exec: ${JSON.stringify(WAIT)}\ntext(await tools.${name}(${JSON.stringify(args)}))`)

const TOOLS = {
  claude: {
    run: (command) => callTo('Bash', { command }),
    create: (file_path, content) => callTo('Write', { file_path, content }),
  },
  codex: {
    run: (cmd) => inCodex('exec_command', { cmd, ...WAIT }),
    create: (path, text) => inCodex('apply_patch', `*** Begin Patch\n*** Add File: ${path}\n+${text}*** End Patch`),
  },
  pi: {
    run: (command) => callTo('bash', { command }),
    create: (path, content) => callTo('write', { path, content }),
  },
}

/** A script for the agent of that name. Each step may quote what the agent has sent so far. */
export function fixSlugs(agent) {
  const { run, create } = TOOLS[agent]
  const steps = [
    () => run('pwd && date && ls -l'),
    // With -B, an edit in the same second cannot be hidden by cached bytecode.
    () => run('grep -n return slug.py && python3 -B -m unittest'),
    () => run(`git switch -c dashes && sed -i 's/"_"/"-"/' slug.py && python3 -B -m unittest && python3 serve.py`),
    (quote) => create(`${quote(/\/[\w/-]+\/slugs-\w{6}/)}/NOTES.md`, NOTES),
    (quote) => run(`curl -si ${quote(/(?<=Serving at )\S+/)}Night%20Train | tee reply.txt`),
    (quote) => run(`kill ${quote(/(?<=as process )\d+/)} && git add NOTES.md slug.py && git commit -m "Use dashes"`),
    () => run('git log'),
    (quote) => run(`git tag fixed ${quote(/(?<=commit )[\da-f]{40}/)} && git log --oneline --decorate`),
    (quote) => `The fix is ${quote(/(?<=\[dashes )\w+/)}, on the branch dashes.`,
  ]
  return ({ tools, body }) => {
    // A call that offers no tools asks for something on the side, such as a title.
    if (tools.length === 0) return 'Slugs'
    return steps.shift()((pattern) => pattern.exec(JSON.stringify(body))[0])
  }
}

/** The tag and the server's reply are there only if the agent was given its own run's hash, process id and port. */
export function expectSlugsFixed(cwd) {
  const shell = (command) => execFileSync('sh', ['-c', command], { cwd, encoding: 'utf8' })
  expect(shell('git show fixed:slug.py')).toContain('replace(" ", "-")')
  expect(shell('git show dashes:NOTES.md')).toBe(NOTES)
  expect(shell('cat reply.txt')).toMatch(/night-train$/)
}
