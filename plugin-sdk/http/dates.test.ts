import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { versionOf } from '../web/versions.ts'
import { lastModified } from './exchange.ts'
import { retryForStatus } from './statuses.ts'

beforeAll(() => vi.stubEnv('TZ', 'America/New_York'))
afterAll(() => vi.unstubAllEnvs())

const at = Date.UTC(1994, 10, 6, 8, 49, 37)
const replyWith = (headers): any => ({ headers, body: Buffer.alloc(0) })

test.each([
  'Sun, 06 Nov 1994 08:49:37 GMT',
  'Sunday, 06-Nov-94 08:49:37 GMT',
  'Sun Nov  6 08:49:37 1994',
  'Sun, 06 Nov 1994 09:49:37 +0100',
  '1994-11-06T08:49:37Z',
  '1994-11-06T08:49:37',
])('%s is the same moment in every header, whatever the local zone', (date) => {
  expect(lastModified(replyWith({ 'last-modified': date }))).toEqual(new Date(at))
  expect(retryForStatus(429, date, 'server')).toMatchObject({ at })

  const versionAt = (now: number) =>
    versionOf(replyWith({ 'last-modified': date, date: new Date(now).toUTCString() }))
  expect(versionAt(at)).toMatch(/^hash/)
  expect(versionAt(at + 1000)).toMatch(/^date/)
  const sameSecond = { 'last-modified': new Date(at).toUTCString(), date }
  expect(versionOf(replyWith(sameSecond))).toMatch(/^hash/)
})

test.each(['0', '-1', 'never'])('%s is no date', (date) => {
  expect(lastModified(replyWith({ 'last-modified': date }))).toBeUndefined()
})
