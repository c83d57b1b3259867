import { expect, test } from 'vitest'
import { selectionOf } from '../../../src/properties/harness/options.ts'
import { checkHarness } from '../../../src/properties/index.ts'

const chosen = (options) => {
  const { framing, faults, quirks } = selectionOf(options)
  return [framing && 'framing', faults && 'faults', ...(quirks.size > 20 ? ['every quirk'] : quirks)]
    .filter(Boolean)
    .join()
}

test.each([
  [{}, 'framing,faults'],
  [{ variations: 'Framing' }, 'framing'],
  [{ variations: 'framing, fault' }, 'framing,faults'],
  [{ variations: ['quirks'] }, 'every quirk'],
  [{ variations: 'all' }, 'framing,faults,every quirk'],
  [{ variations: ['quirks:all'] }, 'every quirk'],
  [{ variations: ['quirks:mistral', 'GROQ'] }, 'mistral,groq'],
  [{ variations: ['quirks'], quirks: ['Mistral AI', 'llama_cpp', 'google'] }, 'mistral,llama.cpp,gemini'],
  [{ variations: { framing: true, faults: false, quirks: 'ollama-cloud' } }, 'framing,ollama'],
  [{ variations: ['faults', { quirks: ['xAI', 'no_role'] }] }, 'faults,xai,no-role'],
  [{ quirks: true }, 'framing,faults,every quirk'],
  [{ quirks: 'openai' }, 'framing,faults,openai'],
])('%j chooses %s', (options, expected) => expect(chosen(options)).toBe(expected))

test.each([
  [{ variations: ['frameing'] }, /Unknown variation or provider "frameing".*framing.*mistral/],
  [{ quirks: ['framing'] }, /Unknown variation or provider/],
  [{ variations: [] }, /No variation is chosen/],
  [{ variations: [3] }, /given by name/],
  [{ numRuns: 5 }, /unknown option "numRuns".* runs,/],
  [{ runs: 0 }, /"runs" must be/],
  [{ seed: '1' }, /"seed" must be/],
  [{ ignore: 'a.b' }, /"ignore" must be/],
])('%j is refused', async (options, message) => {
  await expect(checkHarness('any.yaml', () => {}, options)).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringMatching(message),
  })
})

test('the arguments in the order of withCassette are refused', async () => {
  await expect(checkHarness('any.yaml', {}, () => {})).rejects.toThrow('checkHarness(path, run, options)')
})
