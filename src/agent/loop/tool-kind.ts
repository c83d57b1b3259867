import type { ToolKind } from '../../report/schema/report.ts'

// Each pattern is tried on the whole name, as lower-case words, so that `read_email` or `search_web` stays `other`.
const FILE = '(text |multiple |many )?files?'
const KINDS: [ToolKind, RegExp][] = [
  ['shell', /\b(bash|shell|terminal|powershell)\b|^(sh|exec|cmd|(run|exec|execute) (commands?|cmd))$/],
  ['grep', /\b(grep|ripgrep)\b|^(rg|search (files?( content)?|code)|code search)$/],
  ['glob', /\bglob\b|^(ls|(list|find) (files?|dir|directory))$/],
  ['edit', new RegExp(`\\b((edit|patch|modify) ${FILE}|file edit|str replace|apply (patch|diff))\\b|^(multi ?)?edit$`)],
  ['edit', /^(replace|search replace|replace in file|text editor)$/],
  ['write', new RegExp(`\\b((write|create|save) (to )?${FILE}|file write)\\b|^write$`)],
  ['read', new RegExp(`\\b((read|view|open) ${FILE}|file read)\\b|^(read|cat|view)$`)],
]

/** What a tool does, going by its name. */
export function toolKindOf(name: string): ToolKind {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-z0-9]+/gi, ' ')
    .toLowerCase()
  return KINDS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other'
}
