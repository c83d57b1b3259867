import { type CodecName, codecOf } from './codecs.ts'
import type { Codec, Wire, WireIdentity } from './contract.ts'

/** An object and not a list, so that the compiler asks for every member. */
const CODEC_MEMBERS: Record<keyof Codec, true> = {
  readRequest: true,
  writeRequest: true,
  accumulator: true,
  readReply: true,
  readError: true,
  stopReason: true,
  fragments: true,
  indexRepair: true,
  disagreement: true,
  endsWithDone: true,
  trimsCutCalls: true,
  pendingReasons: true,
  resumeParameter: true,
  continuation: true,
  compaction: true,
  promptCache: true,
  encoder: true,
}

const forwardsToCodec = {}
for (const member of Object.keys(CODEC_MEMBERS) as (keyof Codec)[]) {
  Object.defineProperty(forwardsToCodec, member, {
    get(this: WireIdentity<CodecName>) {
      return codecOf(this.name)[member]
    },
  })
}

/** A whole wire, whose codec is loaded when one of its members is first read. */
export function defineWire<Name extends CodecName>(identity: WireIdentity<Name>): Wire<Name> {
  return Object.assign(Object.create(forwardsToCodec), identity)
}
