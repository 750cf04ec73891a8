import { STATUS_CODES } from 'node:http'
import type { ApiResponse } from '../api.ts'
import { PermanentError, RetryLater, StopRun } from '../errors.ts'
import { parseHttpDate } from './dates.ts'
import type { ReplyHead } from './exchange.ts'
import { placeOf } from './origins.ts'

/** What a status says of a page that was asked for, and of a call to a service. */
interface Meaning {
  page?: 'gone' | 'forbidden' | 'passing'
  call?: 'bad content' | 'passing'
}

/** Beside these, 429 and every 5xx are retried, whoever asked. */
const meanings: Record<number, Meaning> = {
  400: { call: 'bad content' },
  401: { page: 'forbidden' },
  402: { page: 'forbidden' },
  403: { page: 'forbidden' },
  404: { page: 'gone' },
  // Request filters are what answer this.
  406: { page: 'forbidden' },
  407: { page: 'forbidden' },
  408: { page: 'passing', call: 'passing' },
  409: { call: 'passing' },
  410: { page: 'gone' },
  413: { call: 'bad content' },
  422: { call: 'bad content' },
  423: { page: 'forbidden', call: 'passing' },
  425: { call: 'passing' },
  451: { page: 'forbidden' },
}

/** Whether a status proves that there is nothing at an address. */
export const isGone = (status: number) => meanings[status]?.page === 'gone'
/** Whether a status refuses a page that may well be there. */
export const isForbidden = (status: number) => meanings[status]?.page === 'forbidden'
/** Whether a page is worth asking for again, though the status is no 429 or 5xx. */
export const isPassingForPage = (status: number) => meanings[status]?.page === 'passing'
/** The same for a call to a service. */
export const isPassingForCall = (status: number) => meanings[status]?.call === 'passing'

/** Says what a server answered, as in `https://example.org/a answered 404 Not Found`. */
export function describeStatus({ url, status }: ReplyHead): string {
  return `${placeOf(url)} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim()
}

/**
 * The error to throw for an HTTP status that deserves another try (429 and 5xx), or nothing for
 * any other. It honours `Retry-After`, and pauses the bin when the server asks for less traffic.
 */
export function retryForStatus(
  code: number,
  retryAfter: string | null | undefined,
  message: string,
): RetryLater | undefined {
  if (code !== 429 && code < 500) return undefined
  if (retryAfter && /^\d+(\.\d+)?$/.test(retryAfter)) {
    return new RetryLater(message, {
      after: Math.ceil(Number(retryAfter) * 1000),
      pauseBin: true,
      code,
    })
  }
  const at = parseHttpDate(retryAfter)
  if (Number.isNaN(at)) return new RetryLater(message, { pauseBin: code === 429, code })
  return new RetryLater(message, { at, pauseBin: true, code })
}

/**
 * The error for a service's answer that is no success: one to retry, or else `StopRun`. If content
 * was sent and the status blames it, `PermanentError` has the host look for the change at fault.
 */
export function callError(
  reply: Pick<ApiResponse, 'status' | 'headers'>,
  message: string,
  sentContent = true,
): Error {
  const retry = retryForStatus(reply.status, reply.headers.get('retry-after'), message)
  const meaning = meanings[reply.status]?.call
  if (retry || meaning === 'passing') return retry ?? new Error(message)
  return meaning && sentContent ? new PermanentError(message) : new StopRun(message)
}
