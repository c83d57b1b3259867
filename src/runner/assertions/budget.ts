import { RespoolError } from '../../core/errors.ts'
import { plural } from '../../core/text/printable.ts'
import { checkOptions, checkValue, is, rule } from '../../core/validate.ts'
import type { Session } from '../../engine/session.ts'
import { actionsOf } from '../../report/actions.ts'
import { modelCallsOf } from '../../report/calls/model-calls.ts'
import { costsOfCalls } from '../../report/cost.ts'
import { formatCount, formatDollars } from '../../report/render/format.ts'
import type { PaidCall } from '../../report/schema/report.ts'
import { billedAs, inputTokens, reportUsage, succeeded } from '../../report/schema/usage.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { lineQuoter, sessionIn, type Verdict } from './verdict.ts'

/** The most that a run may use. Give at least one. */
export interface Budget {
  /** Input and output together, cached tokens included. */
  tokens?: number
  /** Dollars, at list prices. */
  usd?: number
  /** The model calls that were answered. */
  calls?: number
}

interface PricedCall extends PaidCall {
  usd: number | null
}

const NAME = 'toStayWithin'
const LIMIT = rule('a number from 0', (value) => typeof value === 'number' && value >= 0)
const FORMATS = { calls: formatCount, tokens: formatCount, usd: formatDollars }
const MEASURES = ['calls', 'tokens', 'usd'] as const

/** A sum of prices may be off by a rounding error. */
const ROUNDING = 1e-12

export async function staysWithin(received: unknown, budget: Budget): Promise<Verdict> {
  const session = sessionIn(received, NAME)
  checkOptions(NAME, budget, { tokens: LIMIT, usd: LIMIT, calls: LIMIT })
  const limited = MEASURES.filter((measure) => budget[measure] !== undefined)
  checkValue(NAME, 'the budget', limited[0], rule('at least one of tokens, usd and calls', is.string.fits))

  const paid = paidCallsOf(session)
  const costs = budget.usd === undefined ? [] : await costsOfCalls(paid.map((call) => call.billed ?? call))
  const calls = paid.map((call, i): PricedCall => ({ ...call, usd: costs[i] ?? null }))
  const used = {
    calls: calls.length,
    tokens: sum(calls, tokensOf),
    usd: sum(calls, ({ usd }) => usd ?? 0),
  }
  const isOver = (measure: keyof Budget) => used[measure] > (budget[measure] as number) + ROUNDING
  const pass = !limited.some(isOver)

  const whatItUsed = () => byModel(calls, lineQuoter(session))
  const needsCounts = budget.tokens !== undefined || budget.usd !== undefined
  const doubt = needsCounts && (whyStale(session) ?? whyUnknown(calls, budget, session))
  // This is thrown, so that `.not` fails as well.
  if (doubt) throw new RespoolError('check-failed', `${NAME}: ${doubt}\n\n${whatItUsed()}`)

  const message = () => {
    const lines = limited.map((measure) => {
      const [value, limit] = [used[measure], budget[measure] as number].map(FORMATS[measure])
      const [mark, side] = isOver(measure) ? ['✗', 'over'] : ['✓', 'within']
      return `  ${mark} ${measure.padEnd(6)}  ${value}, ${side} the limit of ${limit}`
    })
    const headline = pass
      ? 'The run stayed within its budget, and was expected not to:'
      : 'The run went over its budget:'
    return `${[headline, ...lines].join('\n')}\n\n${whatItUsed()}`
  }
  return { pass, message }
}

/** The calls of a Report's `totals`. */
function paidCallsOf({ actualExchanges: exchanges }: Session): (PaidCall & { billed?: PaidCall })[] {
  const calls = modelCallsOf(exchanges)
  const chats = calls.flatMap(({ outcome, request, compacts }) => {
    if (outcome instanceof ProviderError || compacts) return []
    const billed = billedAs(outcome, request.model)
    return { model: billed.model, usage: outcome.usage && reportUsage(outcome.usage), billed }
  })
  const others = actionsOf(exchanges, calls).filter((action) => action.kind === 'model_call')
  return [...chats, ...others.filter(succeeded)]
}

const sum = (calls: PricedCall[], of: (call: PricedCall) => number) => calls.reduce((total, it) => total + of(it), 0)

const tokensOf = ({ usage }: PricedCall) => (usage ? inputTokens(usage) + usage.output_tokens : 0)

function whyStale(session: Session): string | undefined {
  // `respool accept` saves only a test that passes, and it is the runs after it that must fail.
  if (session.policy.atEnd === 'stage') return undefined
  const stale = session.actualExchanges.filter(({ accepted }) => accepted).length
  if (stale === 0) return undefined
  return `the token counts are stale. \`respool accept\` changed the prompt of ${plural(stale, 'call')} and kept the old counts.
Run this test with RESPOOL_MODE=update, or limit only its calls.`
}

function whyUnknown(calls: PricedCall[], budget: Budget, session: Session): string | undefined {
  const modelsOf = (some: PricedCall[]) => lineQuoter(session)([...new Set(some.map(modelOf))].join(', '))
  const uncounted = calls.filter((call) => tokensOf(call) === 0)
  if (uncounted.length > 0) {
    return `the tokens are unknown, since no usage came with ${plural(uncounted.length, 'call')} to ${modelsOf(uncounted)}.
Ask for usage in the request, as OpenAI's stream_options.include_usage does, or limit only the calls.`
  }
  const unpriced = budget.usd === undefined ? [] : calls.filter(({ usd }) => usd === null)
  if (unpriced.length === 0) return undefined
  return `the cost is unknown, since there is no price for ${modelsOf(unpriced)}. Limit the tokens instead.`
}

const modelOf = ({ model }: PricedCall) => model ?? 'an unnamed model'

function byModel(calls: PricedCall[], quote: (text: string) => string): string {
  const lines = [...Map.groupBy(calls, modelOf)].map(([model, own]) => {
    const input = sum(own, ({ usage }) => (usage ? inputTokens(usage) : 0))
    const cached = sum(own, ({ usage }) => usage?.cache_read_tokens ?? 0)
    const parts = [
      plural(own.length, 'call'),
      `${formatCount(input)} tokens in${cached > 0 ? ` (${formatCount(cached)} from the cache)` : ''}`,
      `${formatCount(sum(own, tokensOf) - input)} out`,
      ...(own.every(({ usd }) => usd !== null) ? [formatDollars(sum(own, ({ usd }) => usd ?? 0))] : []),
    ]
    return `  ${quote(model)}: ${parts.join(', ')}`
  })
  return lines.length > 0 ? ['It used:', ...lines].join('\n') : 'It called no model.'
}
