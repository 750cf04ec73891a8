import { expect, test } from 'vitest'
import { SeenCache } from '../../daemon/queue/seen-cache.ts'

test('a large run knows the hops of what it has reached, and nothing else', () => {
  const reached = new SeenCache()
  const count = 300_000
  const idOf = (number: number) => `https://example.org/page/${number}`
  for (let number = 0; number < count; number++) reached.set(idOf(number), number % 7)
  let [wrong, forgotten] = [0, 0]
  for (let number = 0; number < count * 2; number++) {
    const hops = reached.get(idOf(number))
    if (hops === undefined) forgotten += Number(number < count)
    else wrong += Number(number >= count || hops !== number % 7)
  }
  expect(wrong).toBe(0)
  expect(forgotten).toBeLessThan(count / 1000)
})
