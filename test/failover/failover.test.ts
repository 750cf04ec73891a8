import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'

const SEEDS = 30
const HARD_CASES = [
  'kill',
  'stop',
  'freeze',
  'silence',
  'disconnect',
  'database down',
  'runner lent',
  'run taken over',
  'late write',
  'commit refused',
]

test(`a cluster keeps its promises through ${SEEDS} random lives`, async () => {
  const reached = new Set<string>()
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { counts } = await simulate(seed)
    for (const what of Object.keys(counts)) reached.add(what)
  }
  // Seeds that no longer met these would pass, and prove little.
  expect([...reached]).toEqual(expect.arrayContaining(HARD_CASES))
})

test.each([1, 2])('seed %i replays with the same story', async (seed) => {
  const first = await simulate(seed)
  expect(first.lines.length).toBeGreaterThan(30)
  expect(await simulate(seed)).toEqual(first)
})
