// The one recording that needs Vitest: its fixture writes the `test` mark, and its matcher stores a harness's Report.
import { expect, test } from 'respool/vitest'
import { scenarios } from './scenarios.ts'

test('own report', async ({ cassette: _ }) => {
  await expect(await scenarios['agent/own-report'].run(JSON.parse(process.env.WORLD))).toMatchGolden()
})
