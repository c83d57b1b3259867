// Which variations are tried. The places where harnesses are known to break come first, so no seed can miss them.
import { Arbitrary, type Random, Value } from 'fast-check'
import { VARIATIONS } from '../../../wire/variations/registry.ts'
import type { Reply } from '../mutate/recorded-reply.ts'
import { type Subject, vary } from '../mutate/vary.ts'
import type { Selection } from '../options.ts'
import { anyFault, faultTargets, pick, type Target } from './fault-targets.ts'
import type { Change, Plan, Span, Variation } from './variation.ts'

const MOST_LATE = 8

const FRAMINGS: ((random: Random) => Change)[] = [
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
  readonly #subject: Subject
  readonly #selection: Selection
  readonly #targets: Target[]
  /** The exchanges that are successful model calls. */
  readonly #calls: number[]

  constructor(subject: Subject, selection: Selection) {
    super()
    this.#subject = subject
    this.#selection = selection
    this.#calls = [...subject.replies.keys()].filter((index) => subject.replies[index])
    const groups = [
      selection.framing ? this.#framingTargets() : [],
      selection.faults && this.#calls.length > 0 ? faultTargets(subject.replies, this.#calls) : [],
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
    const { applied } = vary(this.#subject, plan)
    const variations = applied.map(({ variation }) => variation)
    const { length } = variations
    const halves = length > 1 ? [variations.slice(0, length >> 1), variations.slice(length >> 1)] : []
    const allButOne = length > 2 ? variations.map((_, i) => variations.toSpliced(i, 1)) : []
    for (const smaller of [...halves, ...allButOne]) yield new Value(smaller, undefined)
    for (const [i, { variation, places = 1 }] of applied.entries()) {
      const [from] = ('span' in variation && variation.span) || [0]
      const middle = from + (places >> 1)
      const spans: Span[] =
        places > 1
          ? [
              [from, middle],
              [middle, from + places],
            ]
          : []
      for (const span of spans) yield new Value(variations.with(i, { ...variation, span } as Variation), undefined)
    }
  }

  /** Other traffic has only its chunks varied, since we cannot know what else its client must put up with. */
  #everywhere(changes: Change[]): Plan {
    const all = [...this.#subject.replies.keys()]
    return changes.flatMap((change) =>
      (change.kind === 'split-bytes' || change.kind === 'merge-chunks' ? all : this.#calls).map((index) => ({
        ...change,
        index,
      })),
    )
  }

  #framingTargets(): Target[] {
    const late = this.#subject.concurrent ? [...this.#subject.replies.keys()].slice(0, MOST_LATE) : []
    return [
      ...FRAMINGS.map(
        (change): Target =>
          (random) =>
            this.#everywhere([change(random)]),
      ),
      // A CR and its LF in two chunks.
      () => this.#everywhere([{ kind: 'line-ends' }, { kind: 'split-bytes', aim: 'separators', salt: 0 }]),
      ...late.map(
        (index): Target =>
          () => [{ kind: 'late', index }],
      ),
    ]
  }

  #quirks() {
    const wires = new Set(this.#calls.map((index) => (this.#subject.replies[index] as Reply).wire.name))
    const { quirks: chosen } = this.#selection
    return [...wires]
      .flatMap((wire) => VARIATIONS[wire].quirks)
      .filter(({ name, providers }) => [name, ...providers].some((it) => chosen.has(it)))
  }

  /** Each quirk alone, and then all those of one provider together. */
  #quirkTargets(): Target[] {
    const quirks = this.#quirks()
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
    const quirks = this.#quirks()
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
      plan.push({ kind: 'fault', fault: anyFault(random, this.#subject.replies[index] as Reply), index })
    if (extra === 'none' && this.#subject.concurrent && random.nextInt(0, 3) === 0) {
      plan.push({ kind: 'late', index: random.nextInt(0, this.#subject.replies.length - 1) })
    }
    return plan
  }
}
