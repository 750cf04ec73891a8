import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'

test.each([1, 101, 201])('the promise holds for 100 random lives from seed %i', async (first) => {
  for (let seed = first; seed < first + 100; seed++) await simulate(seed)
})

test('the promise holds for a kill on either side of every commit', async () => {
  const { commits } = await simulate(8)
  expect(commits).toBeGreaterThan(30)
  for (let commit = 1; commit <= commits; commit++) {
    await simulate(8, { crashAt: { commit, side: 'before' } })
    await simulate(8, { crashAt: { commit, side: 'after' } })
  }
})

test('a seed replays exactly', async () => {
  for (const seed of [7, 8, 9]) {
    const first = await simulate(seed)
    expect(first.story.length).toBeGreaterThan(20)
    expect(await simulate(seed)).toEqual(first)
  }
})
