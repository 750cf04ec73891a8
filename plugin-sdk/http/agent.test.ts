import { expect, test } from 'vitest'
import { retryForStatus } from './statuses.ts'

const at = Date.UTC(1994, 10, 6, 8, 49, 37)

test.each([
  ['2', { after: 2000 }],
  ['1.5', { after: 1500 }],
  ['Sun, 06 Nov 1994 08:49:37 GMT', { at }],
  ['Sunday, 06-Nov-94 08:49:37 GMT', { at }],
  ['Sun Nov  6 08:49:37 1994', { at }],
  ['-1', { at: undefined, after: undefined }],
])('Retry-After: %s', (value, expected) => {
  expect(retryForStatus(429, value, 'server')).toMatchObject(expected)
})
