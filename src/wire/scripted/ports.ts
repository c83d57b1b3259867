import { processWide } from '../../core/realm.ts'

/** The loopback ports on which a scripted server is listening. */
export const scriptedPorts = processWide('scripted-ports.1', () => new Set<number>())
