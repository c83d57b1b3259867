import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, normalize } from 'node:path'
import { expect, test } from 'vitest'
import { WIRES } from '../src/wire/registry.ts'

const SRC = join(import.meta.dirname, '../src')
/** A layer imports only from itself and those before it. */
const LAYERS =
  'core wire values cassette importers report engine transport agent api properties runner adapters cli index.ts'.split(
    ' ',
  )

const sources = new Map(
  readdirSync(SRC, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [file, readFileSync(join(SRC, file), 'utf8')]),
)
const folderOf = (file) => file.split(/[\\/]/)[0]
const rankOf = (file) => LAYERS.indexOf(folderOf(file))

function importsOf(file, pattern = /(?:from |import\(|^import )'([^']+)'/gm) {
  return [...sources.get(file).matchAll(pattern)].map(([, to]) =>
    to.startsWith('.') ? normalize(join(dirname(file), to)) : to,
  )
}

test('every file is in a layer, and imports point one way', () => {
  const against = [...sources.keys()].flatMap((file) => {
    if (rankOf(file) < 0) return [`${file} is in no layer`]
    const wrong = importsOf(file).filter((to) => sources.has(to) && rankOf(to) > rankOf(file))
    return wrong.map((to) => `${file} imports ${to}`)
  })
  expect(against).toEqual([])
})

test('no file imports in a circle, even for a type', () => {
  const circles = []
  const done = new Set()
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '))
    if (path.includes(file) || done.has(file) || !sources.has(file)) return
    for (const to of importsOf(file)) visit(to, [...path, file])
    done.add(file)
  }
  for (const file of sources.keys()) visit(file, [])
  expect(circles).toEqual([])
})

test("importing respool loads neither Vitest, fast-check, MSW, ws, jsonc-parser nor the wires' variations", () => {
  const loaded = new Set(['index.ts'])
  for (const file of loaded) {
    if (sources.has(file))
      for (const to of importsOf(file, /^(?:import|export) (?!type )[^']*from '([^']+)'/gm)) loaded.add(to)
  }
  expect(loaded).toContain(normalize('api/open-cassette.ts'))
  expect([...loaded].filter((name) => /^(vitest|fast-check|msw|@mswjs|ws$)/.test(name))).toEqual([])
  expect([...loaded].filter((name) => /^jsonc-parser|variations/.test(name))).toEqual([])
})

test('only the Vitest adapter and its private API import Vitest, and only the adapter imports that', () => {
  const privateApi = normalize('transport/private-api/vitest.ts')
  const others = [...sources.keys()].filter((file) => dirname(file) !== normalize('adapters/vitest'))
  expect(others.filter((file) => importsOf(file).includes('vitest'))).toEqual([privateApi])
  expect(others.filter((file) => importsOf(file).includes(privateApi))).toEqual([])
})

test.for([
  ['jest', /^@?jest/],
  ['node-test', /^node:test$/],
])('only the adapter %s and its private API import that runner', ([name, packages]) => {
  const privateApi = normalize(`transport/private-api/${name}.ts`)
  const others = [...sources.keys()].filter((file) => dirname(file) !== normalize(`adapters/${name}`))
  expect(others.filter((file) => importsOf(file).some((to) => packages.test(to)))).toEqual([privateApi])
  expect(others.filter((file) => importsOf(file).includes(privateApi))).toEqual([])
})

test('outside wire/, no code imports one wire or compares with its name', () => {
  const names = WIRES.map(({ name }) => name).join('|')
  const singlesOut = new RegExp(`wire/providers/|([=!]==|case) '(${names})'`)
  const outside = [...sources].filter(([file]) => folderOf(file) !== 'wire' && file !== 'index.ts')
  expect(outside.filter(([, text]) => singlesOut.test(text)).map(([file]) => file)).toEqual([])
})
