import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { RespoolError } from '../../src/core/errors.ts'
import { readForeign } from '../../src/importers/read-foreign.ts'
import { SAMPLES } from './dialects.ts'

const RUNS = { seed: 20_260_105, numRuns: 1500 }
const files = fc.constantFrom(...SAMPLES.map(({ file }) => Buffer.from(file)))
const place = fc.nat().chain((n) => fc.nat(9973).map((m) => n + m))

/** The traffic, or `undefined` after a proper refusal. */
function attempt(bytes) {
  let traffic = []
  try {
    traffic = readForeign(bytes, 'in').traffic
  } catch (error) {
    if (error instanceof RespoolError && /^in(:\d+)?: /.test(error.message)) return undefined
    throw error
  }
  // Whatever is imported has to be something that replay can send.
  for (const { url, status, requestHeaders, responseHeaders, responseBody } of traffic) {
    expect(new URL(url).protocol).toMatch(/^https?:$/)
    new Headers(requestHeaders)
    new Response(responseBody.length > 0 ? responseBody : null, { status, headers: responseHeaders })
  }
  return traffic
}

test('a file cut anywhere is refused, or still has its whole exchange', async () => {
  const property = fc.property(files, place, (file, at) => {
    const traffic = attempt(file.subarray(0, at % file.length))
    if (traffic) expect(traffic).toEqual(attempt(file))
  })
  await fc.assert(property, RUNS)
})

test('edited bytes give traffic or a refusal', async () => {
  const syntax = fc.constantFrom(
    ...'\n:-?"\'[]{},#|>\t\\',
    '&a ',
    '*a',
    '!!binary ',
    '<<: ',
    '!!python/object:a ',
    '---',
  )
  const edit = fc.tuple(place, fc.nat(12), fc.oneof(syntax, fc.uint8Array({ maxLength: 3 })))
  const property = fc.property(files, fc.array(edit, { minLength: 1, maxLength: 3 }), (file, edits) => {
    const apply = (bytes, [at, cut, insert]) => {
      const start = at % bytes.length
      return Buffer.concat([bytes.subarray(0, start), Buffer.from(insert), bytes.subarray(start + cut)])
    }
    attempt(edits.reduce(apply, file))
  })
  await fc.assert(property, RUNS)
})

test('any value in place of any field gives traffic or a refusal', async () => {
  const texts = SAMPLES.map(({ file }) => file).filter((file) => /^[[{]/.test(file))
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1, valueOf: 1 }))
  const property = fc.property(fc.constantFrom(...texts), place, value, (text, at, replacement) => {
    let fields = 0
    JSON.parse(text, () => void fields++)
    let index = 0
    const edited = JSON.parse(text, (_key, member) => (index++ === at % fields ? replacement : member))
    attempt(Buffer.from(JSON.stringify(edited)))
  })
  await fc.assert(property, RUNS)
})
