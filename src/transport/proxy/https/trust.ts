// Tells one program to trust the run's authority. Each variable gets a temporary bundle that holds what the program
// trusted before, and the authority's certificate. Nothing is added to the machine's own store.
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** A client trusts these beside its own roots. */
const ADDING = ['NODE_EXTRA_CA_CERTS', 'DENO_CERT']

/** A client trusts these in place of its own roots. Many read several of them, and take the first that is set. */
const REPLACING = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'AWS_CA_BUNDLE', 'HTTPLIB2_CA_CERTS']

/** These win over `SSL_CERT_FILE`, so they matter only if they are set. */
const OVERRIDING = ['NIX_SSL_CERT_FILE', 'CODEX_CA_CERTIFICATE']

const PEM = /-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g

/** The folders that are still to be removed, should the process exit in the middle of a run. */
const folders = new Set<string>()
const remove = (folder: string) => rmSync(folder, { recursive: true, force: true })
const removeAll = () => folders.forEach(remove)

export class TrustFiles {
  #folder: string | undefined
  /** The bundles so far, by what they were made from. */
  readonly #bundles = new Map<string, string>()

  /** Where the bundles are. It is made when it is first asked for, and again after `remove`. */
  get folder(): string {
    if (folders.size === 0) process.on('exit', removeAll)
    this.#folder ??= mkdtempSync(join(tmpdir(), 'respool-trust-'))
    folders.add(this.#folder)
    return this.#folder
  }

  /** What to add to `env`, the environment that a program would have had, for it to trust `certificate` too. */
  variables(env: NodeJS.ProcessEnv, certificate: string): Record<string, string> {
    const pathsIn = (...names: string[]) => names.flatMap((name) => env[name] || [])
    const extended = [...ADDING, ...[...REPLACING, ...OVERRIDING].filter((name) => env[name])]
    const unset = REPLACING.filter((name) => !env[name])
    return Object.fromEntries([
      ...extended.map((name) => [name, this.#bundle(certificate, pathsIn(name), { withRoots: false })]),
      // Setting one hides the others from a client that reads several, so it has to hold theirs too.
      ...unset.map((name) => [name, this.#bundle(certificate, pathsIn(...REPLACING), { withRoots: true })]),
    ])
  }

  remove(): void {
    if (!this.#folder) return
    remove(this.#folder)
    folders.delete(this.#folder)
    this.#folder = undefined
    this.#bundles.clear()
    if (folders.size === 0) process.off('exit', removeAll)
  }

  #bundle(certificate: string, paths: string[], { withRoots }: { withRoots: boolean }): string {
    const sources = [...new Set(paths)]
    const key = JSON.stringify([certificate, sources, withRoots])
    const known = this.#bundles.get(key)
    if (known) return known
    const given = certificatesIn([certificate, ...sources.flatMap(textsAt)])
    const certificates = new Map([...given, ...(withRoots ? machineRoots() : [])])
    const path = join(this.folder, `bundle-${this.#bundles.size + 1}.pem`)
    writeFileSync(path, `${[...certificates.values()].join('\n')}\n`)
    this.#bundles.set(key, path)
    return path
  }
}

/** By their text without its white space. Some clients parse a whole bundle for each connection, so it has each only once. */
function certificatesIn(texts: string[]): Map<string, string> {
  const found = texts.join('\n').match(PEM) ?? []
  return new Map(found.map((pem) => [pem.replace(/\s+/g, ''), pem]))
}

let roots: Map<string, string> | undefined

/** The system's roots, and Mozilla's, which Python's certifi holds too. */
function machineRoots(): Map<string, string> {
  const { getCACertificates } = process.getBuiltinModule('node:tls')
  roots ??= certificatesIn([...getCACertificates('system'), ...getCACertificates('bundled')])
  return roots
}

/** A variable may name a file or a folder of them. What cannot be read was not trusted before either. */
function textsAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [readFileSync(path, 'utf8')]
    return readdirSync(path).flatMap((name) => textsAt(join(path, name)))
  } catch {
    return []
  }
}
