// Some streams say a text twice, in deltas and whole, and a hand edit may change only one of the two.
// Such a reply is saved with a checksum if its copies agree. A reader compares the copies only once the checksum is
// wrong, so an untouched reply is never parsed, and one that came in disagreement from its provider is never refused.
import { asObject, parseJson } from '../../../core/json/values.ts'
import type { Disagreement, Wire } from '../../../wire/contract.ts'
import { framingOf } from '../../../wire/framing/body-splitter.ts'
import { wireOf } from '../../../wire/registry.ts'
import type { Exchange, RecordedResponse } from '../../log.ts'
import { checksumOf } from '../names.ts'

type Call = Pick<Exchange, 'request' | 'response'>

const checksumOfBody = ({ frames }: RecordedResponse) => `crc-${checksumOf(Buffer.concat(frames))}`

export function checksumIfAgreeing({ request, response }: Call): string | undefined {
  const wire = wireOf(request)
  return wire?.disagreement && !disagreementIn(wire, response) ? checksumOfBody(response) : undefined
}

export function disagreementSince(checksum: string, { request, response }: Call): Disagreement | undefined {
  const wire = checksum === checksumOfBody(response) ? undefined : wireOf(request)
  return wire && disagreementIn(wire, response)
}

function disagreementIn(wire: Wire, { headers, frames }: RecordedResponse): Disagreement | undefined {
  const framing = framingOf(headers['content-type'], frames, true)
  const events = frames.map((frame) => {
    const [event] = framing.read(frame)
    return { type: event?.name, ...asObject(event && parseJson(event.data)) }
  })
  return wire.disagreement?.(events)
}
