import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { expect, test } from 'vitest'

const DIST = join(import.meta.dirname, '../dist')

/** The files and packages that Node loads with an entry point of the build, apart from its own modules. */
function loadedBy(entry) {
  const files = new Set([join(DIST, entry)])
  const packages = new Set()
  for (const file of files) {
    for (const [, to] of readFileSync(file, 'utf8').matchAll(
      /^(?:(?:import|export) (?:.* from )?|const .* await import\()"([^"]+)"\)?;$/gm,
    )) {
      if (to.startsWith('.')) files.add(join(dirname(file), to))
      else if (!to.startsWith('node:')) packages.add(to)
    }
  }
  return { chunks: [...files].map((file) => basename(file, '.js')), packages: [...packages] }
}

test.for(['cli/main.js', 'adapters/vitest/setup.js', 'transport/child/parent.js'])('%s loads no engine', (entry) => {
  const { chunks } = loadedBy(entry)
  expect(chunks).toContain('core')
  expect(chunks).not.toContain('engine')
})

test.for(['transport/child/blocked-thread.js', 'transport/channel/mcp/bridge-main.js'])(
  '%s, which a test waits for, loads none of the interception',
  (entry) => {
    const { chunks } = loadedBy(entry)
    expect(chunks).toContain('links')
    expect(chunks).not.toContain('calls')
  },
)

test('importing respool loads a few files, and no package', () => {
  const { chunks, packages } = loadedBy('index.js')
  expect(chunks).toContain('engine')
  expect(chunks.length).toBeLessThan(10)
  expect(packages).toEqual([])
})

test('the licence of a bundled package goes with its code', () => {
  expect(readFileSync(join(DIST, 'chunks/engine.js'), 'utf8')).toMatch(/\/\*! yaml\n\nCopyright /)
})
