import { checkTransformation } from 'trawld/sdk/testing'
import { expect, test } from 'vitest'
import { call, instanceOf } from '../../output/jsonl/test/fixtures.ts'
import plugin from './index.ts'

test('keeps the contract', async () => {
  const set = { team: 'ops', zip: '01234', tags: ['a'] }
  expect(await checkTransformation(plugin, { set }, [{ text: 'x' }])).toMatchObject([
    { fields: set },
  ])
})

test.each([
  [{ set: { a: [true], c: null } }, { a: 1, b: 2 }, { a: [true], b: 2, c: null }],
  [{ set: { a: 1 } }, undefined, { a: 1 }],
  [{ rename: { a: 'b', absent: 'c' } }, { a: 1, b: 2, c: 3 }, { b: 1, c: 3 }],
  [{ rename: { a: 'b', b: 'a' } }, { a: 1, b: 2 }, { a: 2, b: 1 }],
  [
    { drop: ['og:*', 'a'] },
    { 'og:x/y': 1, a: 2, ab: 3, constructor: 4 },
    { ab: 3, constructor: 4 },
  ],
  [{ drop: ['Price (net)'] }, { 'Price (net)': 1, Price: 2 }, { Price: 2 }],
  [{ rename: { a: 'b' }, drop: ['*'], set: { c: 3 } }, { a: 1 }, { c: 3 }],
])('%j turns %j into %j', async (options, fields, expected) => {
  const instance = await instanceOf(plugin, options)
  const document = { id: 'a', text: 'x', fields: fields && Object.freeze(fields) }
  expect(await instance.transform(document, call)).toEqual({ ...document, fields: expected })
})

test('renaming two fields to one name is refused', async () => {
  await expect(instanceOf(plugin, { rename: { a: 'c', b: 'c' } })).rejects.toThrow('same name')
})

test('refuses a number that has lost its last digits', async () => {
  const options = { set: { owner: { id: 2 ** 60 } } }
  await expect(instanceOf(plugin, options)).rejects.toThrow('put it in quotes')
})
