import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'

test.each([1, 101, 201])('the promise holds for 100 random lives from seed %i', async (first) => {
  for (let seed = first; seed < first + 100; seed++) await simulate(seed)
})

test.each([
  [2660, 'a failed run leaves links unfollowed, and one of them then goes'],
  [7716, 'a ticket goes between two tries in a run that leaves a cursor'],
])('the promise holds for seed %i, where %s', async (seed) => {
  expect(await simulate(seed)).toBeGreaterThan(0)
})

test('the promise holds for a kill on either side of every commit', async () => {
  const commits = await simulate(8)
  expect(commits).toBeGreaterThan(30)
  for (let commit = 1; commit <= commits; commit++) {
    await simulate(8, { crashAt: { commit, side: 'before' } })
    await simulate(8, { crashAt: { commit, side: 'after' } })
  }
})

test('a seed replays exactly', async () => {
  expect(await simulate(7)).toBe(await simulate(7))
})
