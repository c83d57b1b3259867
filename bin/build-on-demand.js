// Lets a large module be imported plainly in the source, and yet be loaded only when one of its exports is first called.
// It is built apart, with all that it imports, and in the main bundle a stub takes its place:
//
//   export function issue(...args) { return (loaded ??= require('#on-demand/certificates')).issue(...args) }
//
// It is CommonJS because its callers cannot wait for an `import()`. Such a module must export only functions, and
// must not rely on sharing state or classes with the rest, since it has its own copy of all that it imports.
import { basename, resolve } from 'node:path'
import { build } from 'rolldown'
import { licences } from './licences.js'

/** Builds `file` into dist/on-demand, and gives the plugin that puts the stub into the main bundle. */
export async function onDemand(file) {
  const name = basename(file, '.ts')
  const { output } = await build({
    input: file,
    platform: 'node',
    output: { file: `dist/on-demand/${name}.cjs`, format: 'cjs', strict: true, postFooter: licences },
  })
  const real = `(loaded ??= createRequire(import.meta.url)('#on-demand/${name}'))`
  const stub = [
    `import { createRequire } from 'node:module'`,
    'let loaded',
    ...output[0].exports.map((it) => `export function ${it}(...args) { return ${real}.${it}(...args) }`),
  ]
  return { name: `on-demand:${name}`, load: (id) => (id === resolve(file) ? stub.join('\n') : null) }
}
