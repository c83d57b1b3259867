// Packs the package and unpacks it, so that these tests have only the files that a user gets.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export default function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), 'respool-pack-'))
  execFileSync('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { stdio: 'pipe' })
  execFileSync('tar', ['xf', readdirSync(folder)[0]], { cwd: folder })
  project.provide('packed', join(folder, 'package'))
  return () => rmSync(folder, { recursive: true })
}
