import type { Command } from 'commander'

export function addShow(_program: Command): void {}
