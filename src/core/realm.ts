// Jest runs each test file in a sandbox with its own globals, while respool is loaded once, outside it. Whatever must
// agree with the test, such as its variables, its clock and the classes of a replayed value, is taken from here.

let realm = globalThis

/** The global object that the test sees. */
export const testRealm = (): typeof globalThis => realm

/** The `process.env` that the test sees. */
export const testEnvironment = (): NodeJS.ProcessEnv => realm.process.env

export function setTestRealm(global: typeof globalThis): void {
  realm = global
}

/**
 * The one value with this name in the whole process. A test runner may evaluate a module again for every test file,
 * while patches, servers and clients live on. Give a value a new name when its shape changes.
 */
export function processWide<T>(name: string, make: () => T): T {
  const holder = globalThis as unknown as Record<symbol, T>
  const key = Symbol.for(`respool.${name}`)
  holder[key] ??= make()
  return holder[key]
}
