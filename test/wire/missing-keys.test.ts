import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { missingKeys } from '../../src/wire/missing-keys.ts'
import { DUMMY_KEY } from '../../src/wire/vendors.ts'
import { tempDir } from '../support/temp-dir.ts'

const NAMES = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'GOOGLE_API_KEY', 'AWS_ACCESS_KEY_ID', 'GROQ_API_KEY']

test.for([
  [{ OPENAI_API_KEY: DUMMY_KEY, GROQ_API_KEY: '' }, undefined],
  [{ GROQ_API_KEY: 'real' }, 'GROQ_API_KEY'],
  [{ ANTHROPIC_AUTH_TOKEN: 'real' }, 'ANTHROPIC_API_KEY'],
  [{ GEMINI_API_KEY: 'real' }, 'GOOGLE_API_KEY'],
  [{ AWS_PROFILE: 'work' }, 'AWS_ACCESS_KEY_ID'],
])('with %o, a dummy would hide %s', ([env, hidden]) => {
  expect(missingKeys(NAMES, { HOME: tempDir(), ...env })).toEqual(NAMES.filter((name) => name !== hidden))
})

test.for(['OPENAI_API_KEY=real\n', '\ufeffOPENAI_API_KEY=real\r\n'])('a dummy would hide the key in %j', (text) => {
  const folder = tempDir()
  writeFileSync(join(folder, '.env'), text)
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(folder)
  onTestFinished(() => cwd.mockRestore())
  expect(missingKeys(['OPENAI_API_KEY', 'GROQ_API_KEY'], {})).toEqual(['GROQ_API_KEY'])
})
