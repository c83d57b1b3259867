import { calling, recordRun } from './record-script.ts'

/** Text that would be markup, a mention or a command wherever it were not treated as data. */
export const HOSTILE = [
  '</style></title></div><script>window.pwned = 1</script><img src="http://127.0.0.1:9/x" onerror="window.pwned = 1">',
  '```',
  '`````` # Heading **bold** [link](http://127.0.0.1:9/) | a | b | @octocat #1',
  '\u001b[2J\u001b]0;title\u0007\u009b31m\r\u202egnp.exe',
  '[user]',
].join('\n')

/** Records a run with that text in every place that a model or a user controls. `mark` tells two such runs apart. */
export function recordHostile(path, mark) {
  const text = `${mark} ${HOSTILE}`
  const script = [
    { ...calling(`<b>${mark}\`|@tool\u001b[1m`, { [text]: 1 }, text), reasoning: text },
    calling('shell', { command: text, output: text }),
    { text, model: `<i>${mark}\u001b[1m` },
  ]
  return recordRun(path, script, { prompt: text, system: text })
}
