import { messageOf } from '../errors.ts'

/** Where text that is not JSON goes wrong: its length, if it only stops short. */
export function syntaxErrorOffset(text: string): number {
  return reportedOffset(text) ?? firstBadPrefix(text)
}

/** `undefined` where V8 names an unexpected token without saying where it is. */
function reportedOffset(text: string): number | undefined {
  try {
    JSON.parse(text)
  } catch (error) {
    const message = messageOf(error)
    if (message.endsWith('is not valid JSON')) return undefined
    return Number(/ at position (\d+)/.exec(message)?.[1] ?? text.length)
  }
  return text.length
}

function firstBadPrefix(text: string): number {
  let [good, bad] = [0, text.length]
  while (bad - good > 1) {
    const middle = (good + bad) >>> 1
    if (reportedOffset(text.slice(0, middle)) === undefined) bad = middle
    else good = middle
  }
  return good
}
