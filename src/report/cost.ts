// What a run cost, by the list prices that @pydantic/genai-prices bundles. Nothing is ever fetched.
import type { PriceOptions } from '@pydantic/genai-prices'
import { type PaidCall, type Report, runsOf } from './schema/report.ts'
import { inputTokens, otherPaidCalls } from './schema/usage.ts'

/** The dollars of each model call in these Reports. `null` where the model, its price or the tokens are unknown. */
export const costsOf = (reports: Report[]): Promise<(number | null)[]> => costsOfCalls(reports.flatMap(paidCalls))

export async function costsOfCalls(calls: PaidCall[]): Promise<(number | null)[]> {
  if (calls.length === 0) return []
  const { calcPrice } = await import('@pydantic/genai-prices')
  // Some providers charge less at night. A review must not depend on the hour at which it is made.
  const timestamp = new Date(new Date().setUTCHours(12, 0, 0, 0))
  const listings = new Map<string, Listing | undefined>()
  return calls.map(({ model, usage }) => {
    if (!model || !usage || inputTokens(usage) + usage.output_tokens === 0) return null
    const tokens = {
      input_tokens: inputTokens(usage),
      cache_read_tokens: usage.cache_read_tokens ?? 0,
      cache_write_tokens: usage.cache_creation_tokens ?? 0,
      output_tokens: usage.output_tokens,
    }
    const price = ([id, options]: Listing) => calcPrice(tokens, id, { ...options, timestamp })?.total_price
    try {
      if (!listings.has(model)) listings.set(model, listingsOf(model).find(price))
      const listing = listings.get(model)
      return (listing && price(listing)) ?? null
    } catch {
      // The library refuses counts that make no sense, such as a negative one.
      return null
    }
  })
}

function paidCalls(report: Report): PaidCall[] {
  const turns = runsOf(report).flatMap(({ turn_details, turns }): PaidCall[] => {
    if (turn_details) return turn_details.map((turn) => turn.billed_as ?? turn)
    // An older Report has no turns to go by, and does not name its model.
    return turns > 0 ? [{ model: null, usage: null }] : []
  })
  return [...turns, ...otherPaidCalls(report)]
}

type Listing = [model: string, options: PriceOptions]

/** A Report names the model and not who served it, so these are the places to look, the model's own maker first. */
function listingsOf(model: string): Listing[] {
  const [, maker, name = model] = /^([^/]+)\/(.+)$/.exec(model) ?? []
  return [
    [name, {}],
    [name, { providerId: maker ?? 'openai' }],
    [model, { providerId: maker ? 'openrouter' : 'aws' }],
  ]
}
