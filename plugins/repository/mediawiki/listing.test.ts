import { expect, test } from 'vitest'
import { Listing } from './listing.ts'

test('each batch of changes has a heartbeat, which keeps seeding from timing out', async () => {
  let asked = 0
  const wiki: any = {
    async *query() {
      while (asked < 3) yield { recentchanges: [{ ns: 0, pageid: ++asked }] }
    },
  }
  const askedByThen: number[] = []
  const site = { now: '', namespaces: [0], batchSize: 50 }
  const listing = new Listing(wiki, site, () => askedByThen.push(asked))
  await listing.changedSince('2026-01-01T00:00:00Z').next()
  expect(askedByThen).toEqual([1, 2, 3])
})
