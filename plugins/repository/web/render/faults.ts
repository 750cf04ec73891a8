import { PermanentError } from 'trawld/sdk'
import { describeStatus, isGone, placeOf, type Reply } from 'trawld/sdk/http'
import { StatusError } from 'trawld/sdk/web'
import type { BrowserRequest } from './tab.ts'

/**
 * How much it says about a page that something went wrong for it:
 * - `fatal`: its own server failed, so whatever it shows may be an error;
 * - `major`: it lacks a script or data of its own;
 * - `minor`: pages that are fine have such faults, as when their analytics are refused.
 */
export type Severity = 'fatal' | 'major' | 'minor'

export interface Fault {
  severity: Severity
  error: Error
  /** The status, if the page's own server refused it data. */
  status?: number
  method?: string
  /** Set if the user should hear of it even where the page is indexed. */
  isNotable?: boolean
}

const ORDER: Severity[] = ['fatal', 'major', 'minor']

export const worstFirst = (a: Fault, b: Fault) =>
  ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity)

export function notFetched(url: URL, reason: string): Error {
  return new PermanentError(`${placeOf(url)} was not fetched: ${reason}`)
}

/** The fault of a request to an origin that the job does not name. */
export function foreignFault(url: URL): Fault {
  const reason = `it is on another origin; add ${url.origin} to renderOrigins`
  return { severity: 'minor', error: notFetched(url, reason) }
}

export function faultOfError(error: Error, url: URL, isOwn: boolean): Fault {
  // As they are, the client's refusals would be taken to be about the page itself.
  const named = error instanceof PermanentError ? notFetched(url, error.message) : error
  return { severity: isOwn ? 'fatal' : 'minor', error: named }
}

export function faultOfReply(
  request: BrowserRequest,
  reply: Reply,
  isOwn: boolean,
): Fault | undefined {
  const { type, method } = request
  const { status } = reply
  if (status < 400) return undefined
  if (status === 408 && isOwn) return { severity: 'fatal', error: new Error(describeStatus(reply)) }
  const error = new StatusError(reply)
  if (!isOwn) return { severity: 'minor', error }
  if (type === 'Script') {
    // During a release, a page may name a script that is not there yet.
    return { severity: 'major', error: isGone(status) ? new Error(error.message) : error }
  }
  // Pages that are fine ask who is signed in, and for files that are optional.
  return { severity: 'minor', error, status, method }
}
