import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

/** Without these, Chromium calls home as it starts. */
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]

export function launchChromium() {
  const executablePath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path))
  if (!executablePath) throw new Error('The browser tests need chromium on PATH.')
  // A key that is pressed while the last one's scroll is still being animated may be lost.
  return chromium.launch({ executablePath, args: [...OFFLINE, '--disable-smooth-scrolling'] })
}
