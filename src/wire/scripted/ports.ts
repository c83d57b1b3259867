// A test runner may load this module more than once, and the guard must know of every copy's servers.
const KEY = Symbol.for('respool.scripted-ports.1')
const holder = globalThis as { [KEY]?: Set<number> }
holder[KEY] ??= new Set()

/** The loopback ports on which a scripted server is listening. */
export const scriptedPorts: Set<number> = holder[KEY]
