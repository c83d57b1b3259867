import type { Command } from 'commander'

export function addProxyCommands(_program: Command): void {}
