// How an MCP server on stdio reaches a cassette. The client starts a bridge in the server's place:
//
//   client ⇄ stdio ⇄ bridge ⇄ link ⇄ connection ⇄ session
//                      ⇅
//                 real server, once a message has to go live
//
// The bridge only passes lines on. It is the one to start the real server, which so gets the environment, the working
// directory and the stderr that the client meant for it. This file is what the two ends of the link say to each other.
import type { Readable, Writable } from 'node:stream'
import type { Exit } from '../../../wire/mcp/stdio.ts'

/** The link is one request to this path, with a line of JSON for each message in either direction. */
export const LINK_PATH = '/_respool/mcp'

export interface Launch {
  command: string
  args: string[]
  env: NodeJS.ProcessEnv
}

export type FromBridge =
  | { launch: Launch }
  | { fromClient: string }
  | { clientLeft: true }
  | { fromServer: string }
  | { serverExited: Exit }
  | { problem: string }
  /** All that the client had written when `flush` came has been passed on. */
  | { flushed: true }

export type ToBridge =
  /** Variables for the real server. `null` takes one away. */
  | { env: Record<string, string | null> }
  | { toClient: string }
  | { toServer: string }
  | { endInput: true }
  | { flush: true }
  | { exit: Exit }

export interface Link {
  input: Readable
  output: Writable
}

export function send({ output }: Link, message: FromBridge | ToBridge): void {
  if (output.writable && !output.writableEnded) output.write(`${JSON.stringify(message)}\n`)
}

/** Ends when the link does, for whatever reason. */
export async function* received<T>({ input }: Link): AsyncGenerator<T> {
  try {
    for await (const line of linesOf(input)) yield JSON.parse(line)
  } catch {
    // The other end has gone, or is none of ours.
  }
}

export class LineTooLong extends Error {}

/** Each line, without its end. As in MCP's SDKs, text after the last line feed is no message. */
export async function* linesOf(stream: AsyncIterable<Buffer>, mostBytes = Infinity): AsyncGenerator<string> {
  let [parts, size]: [Buffer[], number] = [[], 0]
  for await (const chunk of stream) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf('\n', start)
      const part = chunk.subarray(start, end < 0 ? undefined : end)
      size += part.length
      if (size > mostBytes) throw new LineTooLong()
      parts.push(part)
      if (end < 0) break
      yield Buffer.concat(parts).toString().replace(/\r$/, '')
      ;[parts, size, start] = [[], 0, end + 1]
    }
  }
}
