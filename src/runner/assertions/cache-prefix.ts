import { RespoolError } from '../../core/errors.ts'
import { canonicalJson, parseJson } from '../../core/json/values.ts'
import { excerpt, plural } from '../../core/text/printable.ts'
import { formatWordDiff } from '../../core/text/word-diff.ts'
import type { Session } from '../../engine/session.ts'
import { type Block, type CacheBreak, cacheBreaksIn } from '../../report/conversations/cache-breaks.ts'
import { modelCallsOf } from '../../report/conversations/model-calls.ts'
import { formatCount } from '../../report/render/format.ts'
import { secretHider, sessionIn, type Verdict } from './verdict.ts'

const NAME = 'toKeepCachePrefix'

export function keepsCachePrefix(received: unknown): Verdict {
  const session = sessionIn(received, NAME)
  const calls = modelCallsOf(session.actualExchanges)
  if (calls.length === 0) throw new RespoolError('check-failed', `${NAME}: the run has made no model call to check.`)
  const actual = cacheBreaksIn(calls)
  const [first, ...later] = actual.length > 0 ? actual : breaksAsRecorded(session)
  if (!first) {
    return {
      pass: true,
      message: () => `No request of the run's ${calls.length} breaks the cached prefix, and one was expected to.`,
    }
  }

  const message = () => {
    const numbers = new Map(
      (actual.length > 0 ? calls : modelCallsOf(session.exchanges)).map(({ index }, i) => [index, i + 1]),
    )
    const [before, after] = [first.before, first.after].map(({ index }) => numbers.get(index))
    const { size, lost } = first
    const share = lost === size ? 100 : Math.min(99, Math.round((100 * lost) / size))
    return [
      `Model call ${after} stops extending call ${before}${actual.length > 0 ? '' : ' in the recording'}: ${described(first, secretHider(session))}`,
      `That takes about ${share}% of the prompt of call ${before} out of the cache: ${formatCount(lost)} of ${formatCount(size)} characters.`,
      ...(later.length > 0 ? [`The prefix also breaks at ${plural(later.length, 'later call')}.`] : []),
    ].join('\n\n')
  }
  return { pass: false, message }
}

/** A replay is so quick that a clock in the prompt may not tick. The recording numbers each time that it saw. */
function breaksAsRecorded(session: Session): CacheBreak[] {
  const isPlainReplay = !session.goesLive && !session.actualExchanges.some(({ accepted }) => accepted)
  return isPlainReplay ? cacheBreaksIn(modelCallsOf(session.exchanges)) : []
}

const PARTS: Record<string, string> = {
  model: 'the model',
  system: 'the system prompt',
  outputSchema: 'the output schema',
}

function described({ blocks: [was, now], at }: CacheBreak, hide: (text: string) => string): string {
  const [a, b] = [was[at], now[at]]
  const { part } = (a ?? b) as Block
  const named = (block: Block) => excerpt(hide(block.name ?? ''))
  const diff = (before: string, after: string) =>
    `\n\n${formatWordDiff(hide(before), hide(after)) || '  The difference is in a secret.'}`
  const texts = () => diff(a?.text ?? '', b?.text ?? '')

  if (part === 'messages' && a) {
    const place = `messages[${a.index}], the ${named(a)},`
    if (!b) return `${place} was dropped.`
    return `${place} was ${a.name === b.name ? 'rewritten' : `replaced by the ${named(b)}`}.${texts()}`
  }
  if (part !== 'tools') return `${PARTS[part] ?? `the option ${part}`} changed.${texts()}`
  if (a && b && a.name === b.name) {
    const isSame = canonicalJson(parseJson(a.text)) === canonicalJson(parseJson(b.text))
    return `the tool ${named(a)} ${isSame ? 'has the keys of its schema in another order' : 'changed'}.${texts()}`
  }
  const [before, after] = [was.map(named), now.map(named)]
  const isReordered = before.toSorted().join() === after.toSorted().join()
  return `the tools ${isReordered ? 'were reordered' : 'changed'}, from tools[${at}] on.${diff(before.join(', '), after.join(', '))}`
}
