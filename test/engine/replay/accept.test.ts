import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { readCassette } from '../../../src/cassette/file.ts'
import { STAGE_VARIABLES } from '../../../src/engine/stage.ts'
import { replayProvider, runAgent } from '../../../src/index.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'

afterEach(() => vi.unstubAllEnvs())

/** Replays as under `respool accept`, and writes the cassette as that would. Gives all that was staged. */
async function accept({ replay, path }, run) {
  const stage = tempDir()
  vi.stubEnv(STAGE_VARIABLES.accept, stage)
  await replay(run).finally(() => vi.stubEnv(STAGE_VARIABLES.accept, undefined))
  const staged = readFileSync(join(stage, readdirSync(stage)[0]), 'utf8')
  writeFileSync(path, JSON.parse(staged).text)
  return staged
}

const go = [{ role: 'user', content: 'Go' }]

test("a folder that an edited prompt brings in does not take another's place in the replies", async () => {
  const { record, replay } = stubbed()
  const run =
    (system, dir) =>
    ({ provider }) =>
      runAgent({ provider: provider(), system, prompt: `Clean ${dir}` })
  const [then, now] = [tempDir(), tempDir()]
  await record([`Cleaned ${then}`], run('Help.', then))
  vi.stubEnv(STAGE_VARIABLES.accept, tempDir())
  expect((await replay(run(`Keep notes in ${tempDir()}.`, now))).final_message).toBe(`Cleaned ${now}`)
})

describe('a secret that only a later call reveals', () => {
  const KEY = 'Wn4hT7qLx2Zc9RbV6sKd'
  const run =
    (system) =>
    async ({ provider }) => {
      await provider()
        .complete({ system, messages: go })
        .catch(() => {})
      await provider({ apiKey: KEY }).complete({ system: 'Second.', messages: go })
      await provider().complete({ system: 'Third.', messages: go })
    }

  test('is neither staged nor shown by accept', async () => {
    const cassette = stubbed()
    await cassette.record(() => 'OK', run('First.'))
    const staged = await accept(cassette, run(`First. Use ${KEY}.`))
    expect(staged).toContain('Use {{secret')
    expect(staged).not.toContain(KEY)
  })

  test('is not in the explanation of an earlier miss', async () => {
    const { record, replay } = stubbed()
    await record(() => 'OK', run('First.'))
    const message = await failureOf(replay(run(`First. Use ${KEY}.`)))
    expect(message).toContain('Use {{secret')
    expect(message).not.toContain(KEY)
  })
})

test.for(WIRES.map(({ name }) => name))(
  "through replayProvider on %s, each call keeps its own model, options and harness's spelling",
  async (wire) => {
    const cassette = stubbed(wire)
    const calls = async (system, first, second) => {
      await first.complete({ system, messages: go })
      await second.complete({ system, messages: [{ role: 'user', content: 'Again' }] })
    }
    const overHttp =
      (system) =>
      ({ provider }) =>
        calls(
          system,
          provider({ options: { seed: 1 } }),
          provider({ model: 'other', stream: false, options: { seed: 2 } }),
        )
    await cassette.record(() => 'OK', overHttp('Be brief.'))
    await accept(cassette, (parts) => calls('Be kind.', replayProvider(parts.cassette), replayProvider(parts.cassette)))
    expect(readCassette(cassette.path).entries.map(({ accepted }) => accepted)).toEqual([true, true])
    await cassette.replay(overHttp('Be kind.'))
  },
)

describe('an edit that the old reply does not fit', () => {
  const schema = (name) => ({ type: 'object', properties: { [name]: { type: 'string' } }, required: [name] })
  const read = (name) => ({ name: 'read', description: 'Reads.', parameters: schema(name) })
  const tools = [read('path'), { name: 'write', description: 'Writes.', parameters: schema('path') }]
  const call = { name: 'read', arguments: { path: 'a' } }
  const calling = { toolCalls: [call, call], usage: { completion_tokens: 40 } }

  async function tryEdit(wire, reply, before, after) {
    const cassette = stubbed(wire)
    const run =
      ({ request, ...options }) =>
      ({ provider }) =>
        provider({ options }).complete({ messages: go, tools, ...request })
    await cassette.record([reply], run(before))
    return accept(cassette, run(after)).then(
      () => 'accepted',
      (error) => error.message.split('\n')[0],
    )
  }

  test.for([
    ['openai-chat', calling, { tool_choice: 'none' }, 'tool choice now forbids'],
    ['openai-chat', calling, { tool_choice: { type: 'function', function: { name: 'write' } } }, 'now forbids'],
    ['openai-chat', calling, { parallel_tool_calls: false }, 'several calls at once'],
    ['openai-chat', calling, { max_completion_tokens: 39 }, 'limit of 39 tokens'],
    ['openai-chat', calling, { n: 2 }, 'not in the form'],
    ['openai-chat', 'One. Two.', { stop: ['Two'] }, 'stop sequence "Two"'],
    ['openai-chat', 'Hi', { response_format: { type: 'json_object' } }, 'it is not JSON'],
    ['openai-chat', '{"a":1}', { request: { outputSchema: schema('b') } }, 'no longer fits the output format'],
    ['openai-responses', calling, { request: { tools: [read('file')] } }, 'no longer fit its schema'],
    ['openai-responses', 'Hi', { conversation: 'conv_1' }, 'diverged'],
    ['anthropic', 'Hi', { tool_choice: { type: 'any' } }, 'demands a call'],
    ['anthropic', { text: 'Hi', stop: 'max_tokens' }, { max_tokens: 9999 }, 'cut off by the old token limit'],
    ['gemini', calling, { toolConfig: { functionCallingConfig: { mode: 'NONE' } } }, 'now forbids'],
    ['gemini', calling, { generationConfig: { maxOutputTokens: 5 } }, 'limit of 5 tokens'],
    ['bedrock-converse', calling, { inferenceConfig: { maxTokens: 5 } }, 'limit of 5 tokens'],
    ['ollama', calling, { options: { num_predict: 5 } }, 'limit of 5 tokens'],
  ])('is refused on %s: %j, %j', async ([wire, reply, edit, reason]) => {
    expect(await tryEdit(wire, reply, {}, edit)).toMatch(new RegExp(`^This cannot be accepted: .*${reason}`))
  })

  test.for([
    [{}, { max_tokens: 40 }],
    [{}, { tool_choice: 'required', temperature: 0, n: 1 }],
    [{}, { request: { tools: [{ ...read('path'), parameters: { type: 'object' } }] } }],
    [{ max_tokens: 5 }, { max_tokens: 5, temperature: 0 }],
  ])('and one that it still fits is taken in: %j to %j', async ([before, after]) => {
    expect(await tryEdit('openai-chat', calling, before, after)).toBe('accepted')
  })
})
