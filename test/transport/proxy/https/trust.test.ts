import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { rootCertificates } from 'node:tls'
import { expect, onTestFinished, test } from 'vitest'
import { newAuthority } from '../../../../src/transport/proxy/https/certificates.ts'
import { TrustFiles } from '../../../../src/transport/proxy/https/trust.ts'
import { tempDir } from '../../../support/temp-dir.ts'

const [ours, theirs] = [newAuthority().certificate, newAuthority().certificate]

/** Which of our certificate, the user's and a public root each variable's bundle holds. */
function trusted(env) {
  const files = new TrustFiles()
  onTestFinished(() => files.remove())
  const known = Object.entries({ ours, theirs, roots: rootCertificates[0] })
  const bare = (pem) => pem.replace(/\s/g, '')
  const held = (path) => known.filter(([, pem]) => bare(readFileSync(path, 'utf8')).includes(bare(pem)))
  return Object.fromEntries(
    Object.entries(files.variables(env, ours)).map(([name, path]) => [name, held(path).map(([it]) => it)]),
  )
}

test('a bundle that replaces the roots holds them, and one that adds to them does not', () => {
  expect(trusted({})).toMatchObject({ SSL_CERT_FILE: ['ours', 'roots'], NODE_EXTRA_CA_CERTS: ['ours'] })
})

test("the user's own file or folder stays trusted, also by a client that now reads another variable first", () => {
  const folder = tempDir()
  writeFileSync(join(folder, 'ca.pem'), theirs)
  const env = { CURL_CA_BUNDLE: join(folder, 'ca.pem'), NIX_SSL_CERT_FILE: folder, DENO_CERT: join(folder, 'none') }
  expect(trusted(env)).toMatchObject({
    CURL_CA_BUNDLE: ['ours', 'theirs'],
    NIX_SSL_CERT_FILE: ['ours', 'theirs'],
    REQUESTS_CA_BUNDLE: ['ours', 'theirs', 'roots'],
    DENO_CERT: ['ours'],
  })
})

test('removing leaves no file and no listener', () => {
  const listeners = process.listenerCount('exit')
  const files = new TrustFiles()
  const paths = Object.values(files.variables({}, ours))
  files.remove()
  expect([paths.filter(existsSync), process.listenerCount('exit')]).toEqual([[], listeners])
})
