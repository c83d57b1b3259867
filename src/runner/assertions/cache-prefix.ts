import { RespoolError } from '../../core/errors.ts'
import { canonicalJson, parseJson } from '../../core/json/values.ts'
import { excerpt, plural } from '../../core/text/printable.ts'
import { formatWordDiff } from '../../core/text/word-diff.ts'
import type { Session } from '../../engine/session.ts'
import { type ModelCall, modelCallsOf } from '../../report/calls/model-calls.ts'
import { type Block, type CacheBreak, cacheBreaksIn } from '../../report/conversations/cache-breaks.ts'
import { formatCount } from '../../report/render/format.ts'
import { secretHider, sessionIn, type Verdict } from './verdict.ts'

const NAME = 'toKeepCachePrefix'

export function keepsCachePrefix(received: unknown): Verdict {
  const session = sessionIn(received, NAME)
  const calls = modelCallsOf(session.actualExchanges)
  if (calls.length === 0) throw new RespoolError('check-failed', `${NAME}: the run has made no model call to check.`)
  const explain = explanationOf(calls, session, '') ?? explanationAsRecorded(session)
  const kept = () => `No request of the run's ${calls.length} breaks the cached prefix, and one was expected to.`
  return { pass: !explain, message: explain ?? kept }
}

/** `undefined` if the calls keep their prefix. */
function explanationOf(calls: ModelCall[], session: Session, where: string): (() => string) | undefined {
  const [first, ...later] = cacheBreaksIn(calls)
  if (!first) return undefined
  const [before, after] = [first.before, first.after].map((call) => calls.indexOf(call) + 1)
  const { size, lost } = first
  const share = lost === size ? 100 : Math.min(99, Math.round((100 * lost) / size))
  const characters = `${formatCount(lost)} of ${formatCount(size)} characters`
  return () =>
    [
      `Model call ${after} stops extending call ${before}${where}: ${described(first, secretHider(session))}`,
      `That takes about ${share}% of the prompt of call ${before} out of the cache: ${characters}.`,
      ...(later.length > 0 ? [`The prefix also breaks at ${plural(later.length, 'later call')}.`] : []),
    ].join('\n\n')
}

/** A replay is so quick that a clock in the prompt may not tick. The recording numbers each time that it saw. */
function explanationAsRecorded(session: Session): (() => string) | undefined {
  if (session.goesLive || session.actualExchanges.some(({ accepted }) => accepted)) return undefined
  const explain = explanationOf(modelCallsOf(session.exchanges), session, ' in the recording')
  const advice = 'If the code no longer does that, record this test again, with RESPOOL_MODE=record.'
  return explain && (() => `${explain()}\n\n${advice}`)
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
