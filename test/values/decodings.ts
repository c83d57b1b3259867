import { gunzipSync, gzipSync } from 'node:zlib'

export const base64 = (content) => Buffer.from(content).toString('base64')
const inLines = (text, width, lineBreak) => text.match(new RegExp(`.{1,${width}}`, 'g')).join(lineBreak)

/** Each takes bytes or text. */
export const ENCODERS = {
  'a data URL': (it) => `data:text/plain;base64,${base64(it)}`,
  'a token before a line of words': (it) => `> X-Blob: ${base64(it)}\n> Accept: */*`,
  base64url: (it) => `state ${Buffer.from(it).toString('base64url')}.`,
  'MIME lines': (it) => `Body:\r\n\r\n${inLines(base64(it), 76, '\r\n')}\r\n\r\nBye`,
  'indented lines': (it) => `file: |\n  ${inLines(base64(it), 64, '\n  ')}\n# end`,
  'a form field': (it) => `a=1&blob=${encodeURIComponent(base64(it))}&b=2`,
  'the end of a longer token': (it) => `blobX${base64(it)}`,
  'a JSON member': (it) => JSON.stringify({ bytes: base64(it) }),
  gzip: (it) => gzipSync(it),
}

/** Whether `secret` can be read from `bytes` by any chain of base64 and gzip. It shares no code with respool. */
export function reveals(bytes, secret, depth = 0) {
  const text = Buffer.from(bytes).toString('latin1')
  if (text.includes(secret.slice(-12)) || text.includes(secret.slice(0, 14))) return true
  if (depth > 6) return false
  const joined = text.replace(/\\?\r?\n *|\\+[rn] */g, '').replace(/%(2B|2F|3D)/g, decodeURIComponent)
  const decodings = (joined.match(/[\w+/-]{16,}/g) ?? []).flatMap((run) =>
    [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), 'base64')),
  )
  for (const { index } of text.matchAll(/\x1f\x8b\x08/g)) {
    try {
      decodings.push(gunzipSync(Buffer.from(text.slice(index), 'latin1')))
    } catch {}
  }
  return decodings.some((it) => reveals(it, secret, depth + 1))
}
