import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { anyOf } from '../../model/endpoints.ts'
import { gemini } from '../gemini/wire.ts'

/** Apps have an `/api/v1/interactions` of their own, so a plain version counts only at the root or after Google's name. */
const BASES = [
  /\/v\d+(?:alpha|beta)\d*/,
  /(?:^|\/[\w-]*(?:gemini|google|vertex)[\w-]*)\/v\d+/,
  /\/projects\/[^/]+\/locations\/[^/]+/,
]
const PATH = new RegExp(`(?:${anyOf(BASES)})/interactions/?$`)

/** Google's Interactions API, on the Gemini API or on Vertex. */
export const geminiInteractions: Wire<'gemini-interactions'> = defineWire({
  name: 'gemini-interactions',
  recognises: (path) => PATH.test(path),
  withoutBookkeeping: (body) => withMarks(body, ['labels.*', 'webhook_config.*']),
  recognisesPoll: (path) => PATH.test(path.replace(/\/[^/]+(?:\/cancel)?$/, '')),
  client: gemini.client,
  vendor: gemini.vendor,
})
