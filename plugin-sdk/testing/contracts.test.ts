import { defineOutput } from 'trawld/sdk'
import { checkOutput } from 'trawld/sdk/testing'
import { expect, test } from 'vitest'

/** Checks an output in memory, whose `list` is given the last change to each key. */
function checkWith(list) {
  const latest = new Map()
  const changes = () => [...latest.values()]
  const output = defineOutput({
    name: 'memory',
    create: () => ({
      write(batch) {
        for (const change of batch) latest.set(change.key, change)
      },
      list: ({ job }) => list(changes(), job),
    }),
  })
  return checkOutput(output, {}, { read: () => changes().filter(({ op }) => op === 'upsert') })
}

const held = (changes, job) =>
  changes.filter((change) => change.op === 'upsert' && change.job === job)

test('checkOutput takes a listing of records, or of keys', async () => {
  await checkWith(held)
  await checkWith((changes, job) => held(changes, job).map(({ key }) => key))
})

test.each([
  ['each written record', () => []],
  ['what was deleted', (changes, job) => changes.filter((change) => change.job === job)],
  ["other jobs' records", (changes) => changes.filter(({ op }) => op === 'upsert')],
  ['the id and part', (changes, job) => held(changes, job).map(({ key, id }) => ({ key, id }))],
])('checkOutput finds a listing that is wrong about %s', async (rule, list) => {
  await expect(checkWith(list)).rejects.toThrow(rule)
})
