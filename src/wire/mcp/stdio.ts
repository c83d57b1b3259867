// A server on stdio, in the form of one on HTTP. Starting it is an exchange too, whose reply names the server:
//
//   POST stdio://mcp/start   { "command": "npx", "args": ["server-files", "/tmp/a"] }     server: server-files
//   POST stdio://server-files   { "method": "tools/call", … }
//
// So the command line is compared once, like any request, and two servers never answer for each other.
import { asObject, asString, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'
import type { RawEvent } from '../framing/framing.ts'
import { sseFrame } from '../framing/text-framings.ts'
import { type McpExchange, messagesIn } from './messages.ts'

export const START_URL = 'stdio://mcp/start'
export const SERVER_HEADER = 'server'

export const isStdio = (url: string): boolean => url.startsWith('stdio:')
export const stdioUrl = (server: string): string => `stdio://${server}`

/** The URL of the server that an exchange starts or talks to. */
export const serverUrlOf = ({ request, response }: McpExchange): string =>
  request.url === START_URL ? stdioUrl(response.headers[SERVER_HEADER] ?? '') : request.url

/** How the server's process ended. */
export type Exit = { code: number | null; signal: string | null }

/** What a server does on stdio. */
export type Output = { line: string } | { exit: Exit }

/** A message is a plain event. A line that is none is the event `text`, and the end of the process is `exit`. */
export function frameOf(output: Output): Uint8Array {
  if ('exit' in output) return sseFrame({ name: 'exit', data: JSON.stringify(output.exit) })
  const { line } = output
  if (messagesIn(parseJson(line)).length === 0) return sseFrame({ name: 'text', data: JSON.stringify(line) })
  // In JSON a carriage return is white space. In an event it would end the line.
  return sseFrame({ name: null, data: line.replaceAll('\r', ' ').trim() })
}

export function outputOf({ name, data }: RawEvent): Output {
  if (name === 'exit') return { exit: { code: null, signal: null, ...asObject(parseJson(data)) } }
  return { line: name === 'text' ? asString(parseJson(data) ?? data) : data }
}

export const exitInWords = ({ code, signal }: Exit): string =>
  signal ? `The server was ended by ${signal}.` : `The server exited with code ${code}.`

const lastSegment = (path: string) => path.replace(/^.*[\\/]/s, '')

/** What is compared of a command line. Where a program or a package is installed differs between machines. */
export function commandLineOf(command: string, args: readonly string[]): JsonObject {
  return {
    command: lastSegment(command).replace(/\.(?:exe|cmd|bat)$/i, ''),
    args: args.map((arg): Json => arg.replace(/^(?:[/\\.]|[a-z]:[\\/]).*[\\/](?=node_modules[\\/])/is, '')),
  }
}

const LAUNCHER =
  /^(?:node|npx|p?npm|yarn|bunx?|deno|tsx|python[\d.]*|uvx?|pipx|ruby|java|go|cmd|(?:ba)?sh|run|exec|dlx)$/

/** A short name for people: the package, script or program that a command line runs. It fits in a URL's host. */
export function serverNameOf(command: string, args: readonly string[]): string {
  const words = [command, ...args].filter((word) => !word.startsWith('-'))
  const names = words.map((word) => {
    const [, installed] = /^.*node_modules[\\/](?:@[^\\/]+[\\/]|\.bin[\\/])?([^\\/]+)/s.exec(word) ?? []
    return (installed ?? lastSegment(word)).replace(/@.*|\.(?:[cm]?[jt]s|py|rb|jar|sh|exe|cmd|bat)$/i, '').toLowerCase()
  })
  const name = names.find((it) => !LAUNCHER.test(it))
  return [name, names[0]].find((it) => /^(?!(?:index|main|cli|server)$)[a-z][\w.-]{0,63}$/.test(it ?? '')) ?? 'unnamed'
}
