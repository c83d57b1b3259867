import { expect, test } from 'vitest'
import { stubbed } from '../../support/stubbed.ts'

test("a placeholder in a binary reply is filled in, though the file's text shows none", async () => {
  const { record, replay, text } = stubbed()
  const archive = Buffer.from(`\xff\0${process.cwd()}/a.txt\0Hello, {{home}}.`, 'latin1')
  const download = async ({ fetch }) => Buffer.from(await (await fetch('https://files.example/a.tar')).arrayBuffer())
  await record([new Response(archive)], download)
  expect(text()).not.toContain('{{')
  expect(await replay(download)).toEqual(archive)
})
