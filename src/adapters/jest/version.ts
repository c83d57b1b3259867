import { RespoolError } from '../../core/errors.ts'

/** A peer range would say the same, but would keep respool from being installed beside another Jest for its other uses. */
export function checkJestVersion(version: string): void {
  const [major, minor = 0] = version.split('.').map(Number)
  if (major === 30 && minor >= 5) return
  throw new RespoolError(
    'unsupported',
    `respool/jest-environment needs Jest 30.5 or a later 30, and this is Jest ${version}.\n` +
      '  Install it:   npm install --save-dev jest@30',
  )
}
