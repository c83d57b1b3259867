import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { decodeCassette } from '../src/cassette/format/decode.ts'
import { blocksIn, PAGES, ROOT } from './support/examples.ts'

test('the sample in the format page is a cassette', () => {
  expect(decodeCassette(blocksIn('docs/cassettes.md')[0].code, 'sample').entries[2].request.json.messages).toHaveLength(
    3,
  )
})

test('every link leads somewhere', () => {
  const anchorsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = PAGES.flatMap((page) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, path, anchor]) => {
        const file = path ? join(ROOT, dirname(page), path) : join(ROOT, page)
        return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : `${page}: ${link}`
      },
    ),
  )
  expect(broken).toEqual([])
})

test('the README links to every page', () => {
  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8')
  expect(PAGES.filter((page) => !page.endsWith('README.md') && !readme.includes(`](${page})`))).toEqual([])
})

test('every page that the source names exists', () => {
  const named = globSync('src/**/*.ts', { cwd: ROOT }).flatMap(
    (file) => readFileSync(join(ROOT, file), 'utf8').match(/(?<![\w/])docs\/[\w/-]+\.md/g) ?? [],
  )
  expect(named.length).toBeGreaterThan(0)
  expect(named.filter((page) => !PAGES.includes(page))).toEqual([])
})
