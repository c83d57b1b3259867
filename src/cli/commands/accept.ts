import type { Command } from 'commander'

export function addAccept(_program: Command): void {}
