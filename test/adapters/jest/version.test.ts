import { expect, test } from 'vitest'
import { checkJestVersion } from '../../../src/adapters/jest/version.ts'

test('a Jest that is not tested is refused by its version', () => {
  for (const version of ['29.7.0', '30.4.9', '31.5.0']) expect(() => checkJestVersion(version)).toThrow(version)
  for (const version of ['30.5.0', '30.12.1']) expect(() => checkJestVersion(version)).not.toThrow()
})
