import type { Command } from 'commander'

export function addFuzz(_program: Command): void {}
