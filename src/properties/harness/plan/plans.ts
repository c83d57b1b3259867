// Generates the plans to try, as a fast-check arbitrary. Aimed plans come first: one for each way in which harnesses
// are known to break, so that no seed can miss them. Random mixtures follow.
//
// A failing plan shrinks by dropping variations, and then by halving the span of each one that is left:
// "line ends and 40 cuts, in every call" becomes "40 cuts in call 2", and then "one cut in call 2".
import { Arbitrary, type Random, Value } from 'fast-check'
import type { Quirk } from '../../../wire/variations/contract.ts'
import { VARIATIONS } from '../../../wire/variations/registry.ts'
import type { ParsedReply } from '../mutate/recorded-reply.ts'
import { type Baseline, vary } from '../mutate/vary.ts'
import type { Selection } from '../options.ts'
import { type AimedPlan, anyFault, faultTargets, pick } from './fault-targets.ts'
import type { Mutation, Plan, Span, Variation } from './variation.ts'

/** How many calls get a run in which they come late. */
const MOST_LATE = 8

const FRAMINGS: ((random: Random) => Mutation)[] = [
  (random) => ({ kind: 'split-bytes', aim: 'characters', salt: random.nextInt(0, 9999) }),
  () => ({ kind: 'merge-chunks' }),
  () => ({ kind: 'comments' }),
  () => ({ kind: 'merge-deltas' }),
  (random) => ({ kind: 'split-bytes', aim: 'separators', salt: random.nextInt(0, 9999) }),
  () => ({ kind: 'split-deltas', size: 1 }),
  () => ({ kind: 'line-ends' }),
  () => ({ kind: 'pings' }),
  (random) => ({ kind: 'split-bytes', aim: 'anywhere', salt: random.nextInt(0, 9999) }),
]

export class Plans extends Arbitrary<Plan> {
  /** How many runs it takes to try every aimed plan. */
  readonly aimed: number
  readonly #baseline: Baseline
  readonly #selection: Selection
  readonly #targets: AimedPlan[]
  /** The exchanges that are successful model calls. */
  readonly #calls: number[]
  /** The chosen quirks that the wires of those calls have. */
  readonly #quirks: Quirk[]

  constructor(baseline: Baseline, selection: Selection) {
    super()
    this.#baseline = baseline
    this.#selection = selection
    this.#calls = [...baseline.replies.keys()].filter((index) => baseline.replies[index])
    const wires = new Set(baseline.replies.flatMap((reply) => reply?.wire.name ?? []))
    this.#quirks = [...wires]
      .flatMap((wire) => VARIATIONS[wire].quirks)
      .filter(({ name, providers }) => [name, ...providers].some((it) => selection.quirks.has(it)))
    const groups = [
      selection.framing ? this.#framingTargets() : [],
      selection.faults && this.#calls.length > 0 ? faultTargets(baseline.replies, this.#calls) : [],
      this.#quirkTargets(),
    ]
    // In turns, so that a small number of runs still has some of each.
    const turns = Array.from({ length: Math.max(...groups.map(({ length }) => length)) })
    this.#targets = turns.flatMap((_, turn) => groups.flatMap((group) => group[turn] ?? []))
    this.aimed = this.#targets.length
  }

  generate(random: Random): Value<Plan> {
    return new Value(this.#targets.shift()?.(random) ?? this.#mixture(random), undefined)
  }

  canShrinkWithoutContext(_value: unknown): _value is Plan {
    return false
  }

  /** Fewer variations first, and then each at fewer places. */
  *shrink(plan: Plan): Generator<Value<Plan>> {
    const { applied } = vary(this.#baseline, plan)
    const variations = applied.map(({ variation }) => variation)
    const { length } = variations
    const halves = length > 1 ? [variations.slice(0, length >> 1), variations.slice(length >> 1)] : []
    const allButOne = length > 2 ? variations.map((_, i) => variations.toSpliced(i, 1)) : []
    for (const smaller of [...halves, ...allButOne]) yield new Value(smaller, undefined)
    for (const [i, { variation, places = 1 }] of applied.entries()) {
      const [from] = ('span' in variation && variation.span) || [0]
      const middle = from + (places >> 1)
      const part = (...span: Span) => new Value(variations.with(i, { ...variation, span } as Variation), undefined)
      if (places > 1) yield* [part(from, middle), part(middle, from + places)]
    }
  }

  /** Applies mutations to every model call. Other traffic has only its chunks varied, since its format is unknown. */
  #everywhere(changes: Mutation[]): Plan {
    const all = [...this.#baseline.replies.keys()]
    return changes.flatMap((change) =>
      (change.kind === 'split-bytes' || change.kind === 'merge-chunks' ? all : this.#calls).map((index) => ({
        ...change,
        index,
      })),
    )
  }

  #framingTargets(): AimedPlan[] {
    const late = this.#baseline.concurrent ? [...this.#baseline.replies.keys()].slice(0, MOST_LATE) : []
    const alone = FRAMINGS.map((change) => (random: Random) => this.#everywhere([change(random)]))
    // This one puts a CR and its LF in two chunks.
    const splitCrlf = () =>
      this.#everywhere([{ kind: 'line-ends' }, { kind: 'split-bytes', aim: 'separators', salt: 0 }])
    return [...alone, splitCrlf, ...late.map((index) => (): Plan => [{ kind: 'late', index }])]
  }

  /** Each quirk alone, and then all those of one provider together. */
  #quirkTargets(): AimedPlan[] {
    const quirks = this.#quirks
    const dialects = [...this.#selection.quirks]
      .map((provider) => quirks.filter(({ providers, alters }) => providers.includes(provider) && !alters))
      .filter((dialect) => dialect.length > 1)
    return [...quirks.map((quirk) => [quirk]), ...dialects].map(
      (dialect) => () => this.#everywhere(dialect.map(({ name }) => ({ kind: 'quirk', name }))),
    )
  }

  /** Some framing, and perhaps a quirk or a fault. */
  #mixture(random: Random): Plan {
    const { framing, faults } = this.#selection
    if (this.#calls.length === 0)
      return this.#everywhere([pick(random, FRAMINGS)(random), pick(random, FRAMINGS)(random)])
    const index = pick(random, this.#calls)
    const quirks = this.#quirks
    const plan: Plan = []
    for (let left = framing ? random.nextInt(1, 4) : 0; left > 0; left--) {
      const change = pick(random, FRAMINGS)(random)
      const sized = change.kind === 'split-deltas' ? { ...change, size: random.nextInt(1, 8) } : change
      if (!plan.some(({ kind }) => kind === change.kind)) plan.push({ ...sized, index })
    }
    const extra = pick(random, [
      ...(framing ? ['none'] : []),
      ...(faults ? ['fault'] : []),
      ...(quirks.length > 0 ? ['quirk'] : []),
    ])
    if (extra === 'quirk') plan.push({ kind: 'quirk', name: pick(random, quirks).name, index })
    if (extra === 'fault')
      plan.push({ kind: 'fault', fault: anyFault(random, this.#baseline.replies[index] as ParsedReply), index })
    if (extra === 'none' && this.#baseline.concurrent && random.nextInt(0, 3) === 0) {
      plan.push({ kind: 'late', index: random.nextInt(0, this.#baseline.replies.length - 1) })
    }
    return plan
  }
}
