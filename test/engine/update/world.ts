// A small agent and a model for it, whose every reply follows from the whole request. So a stale reply shows.
import { hash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { sleep } from '../../../src/core/clock.ts'
import { runAgent } from '../../../src/index.ts'
import { wireOf } from '../../../src/wire/registry.ts'
import { stubbed } from '../../support/stubbed.ts'

/** A conversation named `name`, whose tool gives these results, one for each turn but the last. */
export const talk = (name, results, more = {}) => ({ name, results, ...more })

export const steps = (count, changes = {}) => Array.from({ length: count }, (_, i) => changes[i] ?? `result ${i}`)

/** What the model is told, without the ids that its server made up. */
export function contentOf(call) {
  const { system, messages } = wireOf(call).readRequest(call.url, JSON.parse(call.body))
  return [
    system,
    ...messages.flatMap((it) =>
      it.role === 'tool' ? it.results.map((r) => r.content) : it.role === 'user' ? it.content : [],
    ),
  ]
}

/** `delayOf` gives the milliseconds that the model takes over a call of a conversation. */
export function world(wire = 'openai-chat', delayOf = (_name, _turn) => 0) {
  const run = stubbed(wire)
  const asked = []
  const model = async (call) => {
    const content = contentOf(call)
    const [, prompt, ...results] = content
    asked.push(content)
    const delay = delayOf(prompt.split(' ')[0], results.length)
    if (delay > 0) await sleep(delay)
    const text = `Seen ${hash('sha256', JSON.stringify(content)).replace(/\d/g, '').slice(0, 6)}.`
    const isOver = results.at(-1)?.endsWith('(last)') || prompt.endsWith('(last)')
    return isOver
      ? text
      : { text, toolCalls: [{ name: 'step', arguments: { of: prompt.split(' ')[0], turn: results.length } }] }
  }
  const ran = []
  /** Gives each conversation's answer, in the order in which they ended. */
  const agent =
    (talks, { parallel = false, wrapped = false, system = 'Be brief.', maxTurns = 50 } = {}) =>
    async ({ provider, cassette }) => {
      const answers = []
      const one = async ({ name, results, prompt = 'Work.' }) => {
        const real = ({ turn }) => {
          ran.push(`${name}${turn}`)
          return results[turn] + (turn >= results.length - 1 ? ' (last)' : '')
        }
        const tools = [{ name: 'step', execute: wrapped ? cassette.tool('step', real) : real }]
        const asking = `${name} ${prompt}${results.length === 0 ? ' (last)' : ''}`
        const report = await runAgent({ provider: provider(), prompt: asking, system, tools, maxTurns })
        if (report.status !== 'completed') throw new Error(JSON.stringify(report.error))
        answers.push(`${name}: ${report.final_message}`)
      }
      if (parallel) await Promise.all(talks.map(one))
      else for (const it of talks) await one(it)
      return answers
    }
  const live = (mode) => (talks, how?, options?) => {
    asked.length = 0
    ran.length = 0
    return run[mode](model, agent(talks, how), options)
  }
  return {
    ...run,
    asked,
    ran,
    model,
    agent,
    record: live('record'),
    update: live('update'),
    replay: (talks, how?) => run.replay(agent(talks, how)),
    stub: run,
    write: (text) => writeFileSync(run.path, text),
    /** The text of each entry, by its label. */
    entries: (text = run.text()) =>
      Object.fromEntries(
        text
          .replace(/^(?:shapes|complete):.*/ms, '')
          .split(/^(?=- (?:call|tool): )/m)
          .slice(1)
          .map((it) => [/^- (\w+): (\d+)/.exec(it).slice(1).join(' '), it]),
      ),
  }
}

export const pick = (object, keys) => keys.map((key) => object[key] ?? `no ${key}`)

export const calls = (...numbers) => numbers.map((number) => `call ${number}`)
