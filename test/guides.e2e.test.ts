// Follows the guides in a project of their own files, and checks that each prints what the guide shows.
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../src/index.ts'
import { workspace } from './adapters/vitest/project.ts'
import { blocksIn, examplesIn, filesOf, ROOT } from './support/examples.ts'

const project = workspace()
const guide = (name) => `docs/guides/${name}.md`
const outputsIn = (name) => blocksIn(guide(name)).flatMap(({ language, code }) => (language === 'text' ? code : []))

/** Runners indent their output, and columns are as wide as their timings. */
const squeezed = (text) => text.replace(/ +/g, ' ').replace(/^ /gm, '')

function expectShown(output, blocks) {
  expect(blocks.length).toBeGreaterThan(0)
  for (const block of blocks) expect(squeezed(output)).toContain(squeezed(block))
}

function shopModel({ system, messages, body }) {
  const calling = (name, ...ids) => ({ toolCalls: ids.map((id) => ({ name, arguments: { id } })) })
  const when = JSON.stringify(messages).includes('5 days') ? ' within 5 days' : ''
  const replies = [
    calling('find_order', 7, 8),
    calling('refund', 7),
    ...(system.includes('afterwards') ? [calling('find_order', 7)] : []),
    { text: `Order 7 is refunded${when}. Order 8 is still on its way.` },
  ]
  const turn = messages.filter(({ role }) => role === 'assistant').length
  return { ...replies[turn], usage: { prompt_tokens: Math.round(JSON.stringify(body).length / 4) } }
}

/** The first guide's project, with its cassette recorded. */
async function recordedShop(folder) {
  const model = await startScriptedServer(shopModel, { ids: 'deterministic' })
  onTestFinished(model.close)
  const config = examplesIn('README.md')[0]
  const shop = project(folder, filesOf([config, ...examplesIn(guide('own-agent'))]))
  shop.env.OPENAI_BASE_URL = model.baseUrl('openai-chat')
  async function update() {
    const { code, output } = await shop.vitest([], { RESPOOL_MODE: 'update', OPENAI_API_KEY: 'dummy-key' })
    expect(code, output).toBe(0)
    return output
  }
  return { shop, update, recorded: await update() }
}

test('an agent is recorded, replayed, changed, updated and reviewed', async () => {
  const { shop, update, recorded } = await recordedShop('everyday')
  const replayed = await shop.vitest([], { CI: 'true' })
  expect(replayed.code, replayed.output).toBe(0)
  expectShown(recorded + replayed.output, outputsIn('own-agent'))

  shop.edit('agent.ts', 'is refunded.', 'is refunded within 5 days.')
  const missed = await shop.vitest(['agent'])
  expectShown(missed.output + (await update()), outputsIn('after-a-change'))

  await shop.run(['sh', '-c', 'git init -b main && git add . && git -c user.name=T -c user.email=t@t.test commit -m T'])
  shop.edit('agent.ts', 'was delivered.', 'was delivered, and check it afterwards.')
  await update()
  expectShown((await shop.respool(['diff', '--base', 'main'])).stdout, outputsIn('pull-requests'))
})

test('checkHarness and fuzz find the bugs that are shown', async () => {
  const { shop } = await recordedShop('harness')
  shop.write(filesOf(examplesIn(guide('harness-bugs'))))
  shop.edit('harness.test.ts', '(cassette, run)', '(cassette, run, { seed: 1 })')
  const checked = await shop.vitest(['harness.test'])
  expect(checked.tests['harness.test.ts > survives split and broken streams'].status).toBe('passed')

  const python = project('python')
  python.copy(join(ROOT, 'docs/examples/python-agent'), '.')
  const command = blocksIn(guide('harness-bugs')).find(({ language }) => language === 'sh').code
  const fuzzed = await python.respool(command.trim().split(' ').slice(2))
  expectShown(checked.output + fuzzed.output, outputsIn('harness-bugs'))
})
