// The type declarations that are shipped, built afresh.
import { execFileSync } from 'node:child_process'
import { globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { parseSync } from 'rolldown/utils'
import { afterAll, beforeAll, expect, test } from 'vitest'

const ROOT = join(import.meta.dirname, '..')
const dist = mkdtempSync(join(tmpdir(), 'respool-types-'))
const entries = Object.values(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).exports)
  .map((target) => target.default ?? target.replace('sandbox/jest.cjs', 'adapters/jest/index.js'))
  .filter((path) => path.endsWith('.js'))
  .map((path) => join(dist, path.replace('./dist/', '')))

beforeAll(() => void execFileSync(process.execPath, ['bin/build-types.js', dist], { cwd: ROOT }))
afterAll(() => rmSync(dist, { recursive: true }))

const allFiles = () => globSync(join(dist, '**/*.d.ts'))

/** What a file declares, what it imports, and the local name of each export. */
function read(file) {
  const text = readFileSync(file.replace(/\.js$/, '.d.ts'), 'utf8')
  const [declared, imported, exported] = [new Map(), new Map(), new Map()]
  const hasDoc = (node) => text.slice(0, node.start).trimEnd().endsWith('*/')
  for (const statement of parseSync('types.d.ts', text).program.body) {
    const { type, source, specifiers = [], declaration } = statement
    for (const it of specifiers) {
      if (source) imported.set((it.exported ?? it.local).name, [source.value, (it.imported ?? it.local).name])
      if (type !== 'ImportDeclaration') exported.set(it.exported.name, (source ? it.exported : it.local).name)
    }
    const node = declaration ?? statement
    const name = (node.id ?? node.declarations?.[0].id)?.name
    if (!name) continue
    const bare = (node.body?.body ?? []).filter((member) => !hasDoc(member)).map((member) => member.key?.name)
    if (!declared.has(name)) declared.set(name, { name, type: node.type, hasDoc: hasDoc(statement), bare })
    if (declaration) exported.set(name, name)
  }
  return { declared, imported, exported }
}

/** The declaration behind an export. What is passed on from another package has none here. */
function declarationOf(file, name) {
  const { declared, imported, exported } = read(file)
  const local = exported.get(name)
  if (declared.has(local)) return [declared.get(local)]
  const [from, original] = imported.get(local)
  return from.startsWith('.') ? declarationOf(join(dirname(file), from), original) : []
}

const publicDeclarations = () =>
  entries.flatMap((file) => [...read(file).exported.keys()].flatMap((name) => declarationOf(file, name)))

test('every public export has a doc comment, as has each member of an options type', () => {
  const all = publicDeclarations()
  expect(all.map(({ name }) => name)).toEqual(expect.arrayContaining(['withCassette', 'handlers', 'test', 'respool']))
  expect(all.filter(({ hasDoc }) => !hasDoc).map(({ name }) => name)).toEqual([])
  const options = allFiles().flatMap((file) =>
    [...read(file).declared.values()].filter((it) => /Options$/.test(it.name)),
  )
  expect(options.flatMap(({ name, bare }) => bare.map((member) => `${name}.${member}`))).toEqual([])
})

test('nothing internal is shipped: no marked member, and no class that is not exported', () => {
  expect(allFiles().filter((file) => readFileSync(file, 'utf8').includes('@internal'))).toEqual([])
  const exported = publicDeclarations().map(({ name }) => name)
  const classes = allFiles().flatMap((file) =>
    [...read(file).declared.values()].filter((it) => it.type === 'ClassDeclaration'),
  )
  expect(classes.map(({ name }) => name).filter((name) => !exported.includes(name))).toEqual([])
})
