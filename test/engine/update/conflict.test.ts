import { dirname } from 'node:path'
import { describe, expect, test } from 'vitest'
import { run as exec } from '../../support/respool.ts'
import { steps, talk, world } from './world.ts'

/** Records `base`, updates it on two branches, and merges them. Gives whether git could. */
async function merge(run, base, ours, theirs, ...settings) {
  const git = (...args) =>
    exec('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...settings, ...args], {
      cwd: dirname(run.path),
    })
  await run.record(...base)
  await git('init', '-b', 'ours')
  await git('add', '.')
  await git('commit', '-m', 'base')
  await git('checkout', '-b', 'theirs')
  await run.update(...theirs)
  await git('commit', '-am', 'theirs')
  await git('checkout', 'ours')
  await run.update(...ours)
  await git('commit', '-am', 'ours')
  return { isClean: (await git('merge', 'theirs', '-m', 'merge')).code === 0, git }
}

describe('two branches that both updated', () => {
  test('different conversations merge in git, even if both grew, and replay at once', async () => {
    const run = world()
    const talks = (a, b) => [talk('A', a), talk('B', b), talk('C', steps(1))]
    const [old, longer] = [steps(2), steps(3, { 1: 'reworded' })]
    const { isClean } = await merge(run, [talks(old, old)], [talks(longer, old)], [talks(old, longer)])
    expect(isClean).toBe(true)
    await run.replay(talks(longer, longer))
  })

  test.for(['merge', 'diff3'])(
    'one conversation costs only the calls that neither made, with %s markers',
    async (style) => {
      const run = world()
      const talks = (changes) => [[talk('A', steps(5, changes)), talk('B', steps(1))]]
      const { isClean } = await merge(
        run,
        talks({}),
        talks({ 3: 'ours' }),
        talks({ 1: 'theirs' }),
        '-c',
        `merge.conflictStyle=${style}`,
      )
      expect(isClean).toBe(false)
      const both = talks({ 1: 'theirs', 3: 'ours' })
      await expect(run.replay(...both)).rejects.toThrow(/merge conflict.*RESPOOL_MODE=update/)
      const answers = await run.update(...both)
      expect(run.asked).toHaveLength(2)
      expect(Object.keys(run.entries())).toHaveLength(8)
      expect(await run.replay(...both)).toEqual(answers)
      expect(await run.record(...both)).toEqual(answers)
    },
  )

  test('conversations that both added cost nothing', async () => {
    const run = world()
    const talks = (...names) => [names.map((name) => talk(name, steps(1)))]
    const { isClean } = await merge(run, talks('A'), talks('A', 'B'), talks('A', 'C'))
    expect(isClean).toBe(false)
    await run.update(...talks('A', 'B', 'C'))
    expect(run.asked).toEqual([])
    await run.replay(...talks('A', 'B', 'C'))
  })

  test("once git has only the markers, no branch's request gets the other's reply", async () => {
    const run = world()
    const talks = (changes, system) => [[talk('A', steps(3, changes))], { system }]
    const { git } = await merge(run, talks({}, 'Old.'), talks({}, 'New.'), talks({ 2: 'theirs' }, 'Old.'))
    await git('add', '.')
    const both = talks({ 2: 'theirs' }, 'New.')
    const answers = await run.update(...both)
    expect(run.asked).toHaveLength(1)
    expect(await run.record(...both)).toEqual(answers)
  })

  test('a conflict of which no side can be read is left as it is', async () => {
    const run = world()
    const text = 'respool: 2\n<<<<<<< ours\nentries: 1\n=======\nentries: 2\n>>>>>>> theirs\n'
    run.write(text)
    await expect(run.update([talk('A', [])])).rejects.toThrow(/neither side.*RESPOOL_MODE=record/s)
    expect(run.text()).toBe(text)
  })
})
