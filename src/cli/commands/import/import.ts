import * as fs from 'node:fs'
import { basename, join, normalize } from 'node:path'
import { writeCassette } from '../../../cassette/file.ts'
import { refuseLeaks } from '../../../cassette/leaks.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { readBytes } from '../../../core/files.ts'
import { NothingToImport } from '../../../importers/format.ts'
import { readForeign } from '../../../importers/read-foreign.ts'
import { recordingOf } from '../../../importers/to-recording.ts'
import { RunValues } from '../../../values/run-values.ts'
import { cassetteNames, hasCassetteExtension } from './names.ts'

export interface ImportOptions {
  /** Another tool's cassette, or a folder of them. */
  input: string
  /** The cassette to write, or the folder to write into. */
  output: string
  /** Replace cassettes that exist. An input is never replaced. */
  force?: boolean
  /** Called before each file is read, with how many are done. */
  onProgress?: (progress: { source: string; done: number; total: number }) => void
}

export interface ImportedFile {
  source: string
  cassette: string
  format: string
  exchanges: number
  /** How many entries were no HTTP exchange. `warnings` says why. */
  leftOut: number
  warnings: string[]
}

export interface UnimportedFile {
  source: string
  /** A whole message, which starts with a path. */
  reason: string
}

export interface ImportResult {
  written: ImportedFile[]
  /** Files that could not be read, or whose cassette could not be written. */
  failed: UnimportedFile[]
  /** Files in the folder that are no cassette, or hold no exchange. */
  skipped: UnimportedFile[]
}

interface Job {
  source: string
  cassette: string
}

/** Converts other tools' cassettes. A bad file is listed in the result: only a bad `input` or `output` throws. */
export function importCassettes({ input, output, force = false, onProgress }: ImportOptions): ImportResult {
  const stats = statOf(input)
  if (!stats) throw new RespoolError('missing-file', `${input}: there is no such file or folder.`)
  const result: ImportResult = { written: [], failed: [], skipped: [] }
  const jobs = stats.isDirectory() ? folderJobs(input, output, result) : [fileJob(input, output)]
  const inputs = new Set(jobs.map(({ source }) => identityOf(source)))

  for (const [done, job] of jobs.entries()) {
    onProgress?.({ source: job.source, done, total: jobs.length })
    try {
      result.written.push(convert(job, inputs, force))
    } catch (error) {
      if (!(error instanceof RespoolError)) throw error
      const list = stats.isDirectory() && error instanceof NothingToImport ? result.skipped : result.failed
      list.push({ source: job.source, reason: error.message })
    }
  }
  return result
}

function convert({ source, cassette }: Job, inputs: Set<string | undefined>, force: boolean): ImportedFile {
  const { format, traffic, leftOut, warnings } = readForeign(readBytes(source, 'file'), source)
  const existing = identityOf(cassette)
  if (existing && inputs.has(existing)) {
    throw new RespoolError('refused', `${cassette}: this is an input, and is never overwritten. Choose another output.`)
  }
  if (existing && !force) throw new RespoolError('refused', `${cassette}: the file exists. Use --force to replace it.`)
  const run = new RunValues()
  const recording = recordingOf(traffic, run)
  refuseLeaks(cassette, recording, run.secrets, `delete the call from ${source}`)
  writeCassette(cassette, recording)
  return { source, cassette, format, exchanges: traffic.length, leftOut, warnings }
}

function fileJob(source: string, output: string): Job {
  const isFolder = /[\\/]$/.test(output) || statOf(output)?.isDirectory()
  return {
    source,
    cassette: isFolder ? join(output, ...cassetteNames([basename(source)]).values()) : normalize(output),
  }
}

function folderJobs(input: string, output: string, result: ImportResult): Job[] {
  if (statOf(output)?.isDirectory() === false) {
    throw new RespoolError('usage', `${output}: this is a file. A folder is imported into a folder.`)
  }
  const outputFolder = identityOf(output)
  if (outputFolder === identityOf(input)) {
    throw new RespoolError('usage', `${output}: this is the input folder. Choose another folder for the output.`)
  }
  const names = cassetteNames([...candidatesIn(input, '', outputFolder, result)])
  return [...names].map(([name, cassette]) => ({ source: join(input, name), cassette: join(output, cassette) }))
}

/** The files that may be cassettes, relative to `root`. The rest are listed in `result`. */
function* candidatesIn(
  root: string,
  folder: string,
  output: string | undefined,
  result: ImportResult,
): Generator<string> {
  for (const entry of entriesOf(join(root, folder), result)) {
    const name = join(folder, entry.name)
    const source = join(root, name)
    const skip = (why: string) => result.skipped.push({ source, reason: `${source}: ${why}` })
    if (entry.isDirectory()) {
      if (entry.name === '.git' || entry.name === 'node_modules') skip('this folder is not searched.')
      else if (!output || identityOf(source) !== output) yield* candidatesIn(root, name, output, result)
    } else if (!statOf(source)?.isFile()) skip('not a file. Links to folders are not followed.')
    else if (!hasCassetteExtension(name)) skip('not named like a cassette. To try it, import it on its own.')
    else yield name
  }
}

function entriesOf(folder: string, result: ImportResult): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
  } catch (error) {
    result.failed.push({ source: folder, reason: `${folder}: ${messageOf(error)}` })
    return []
  }
}

/** `undefined` for anything out of reach, a loop of links or a path through a file too. */
function statOf(path: string): fs.BigIntStats | undefined {
  return fs.existsSync(path) ? fs.statSync(path, { bigint: true }) : undefined
}

/** The same for every name of one file, whether through a link or in another letter case. */
function identityOf(path: string): string | undefined {
  const stats = statOf(path)
  return stats && `${stats.dev}:${stats.ino}`
}
