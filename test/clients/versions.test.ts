import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import manifest from './package.json' with { type: 'json' }

test('the versions in docs/clients.md are the ones tested', () => {
  const page = readFileSync(new URL('../../docs/clients.md', import.meta.url), 'utf8')
  const rows = [...page.matchAll(/^\| `(\S+)` +\| ([\d.]+) +\|/gm)].map(([, name, version]) => [name, version])
  expect(rows.length).toBeGreaterThan(0)
  expect(manifest.devDependencies).toMatchObject(Object.fromEntries(rows))
})
