import { STATUS_CODES } from 'node:http'
import { PermanentError, RetryLater } from '../../errors.ts'
import type { Item, Outcome } from '../../item.ts'
import { PrivateAddressError } from './addresses.ts'
import { type ReplyHead, TooLargeError } from './exchange.ts'
import { isSignInUrl } from './sign-in-pages.ts'

/** Says what a server answered, as in `https://example.org/a answered 404 Not Found`. */
export function describeStatus({ url, status }: ReplyHead): string {
  return `${url.origin}${url.pathname} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim()
}

/** Thrown for a status that another try would not change. */
export class StatusError extends PermanentError {
  readonly code: number

  constructor(reply: ReplyHead, detail?: string) {
    super(detail ? `${describeStatus(reply)}, ${detail}` : describeStatus(reply))
    this.code = reply.status
  }
}

type Past = Pick<Item, 'indexed' | 'hadLinks'>

/** Whether an item has a copy or links, which a failure keeps and any outcome would replace. */
export function hasSomethingToLose({ indexed, hadLinks }: Past): boolean {
  return indexed || hadLinks === true
}

/** Whether a status proves that there is nothing at an address. */
export function isGone(status: number): boolean {
  return status === 404 || status === 410
}

/** Whether a status refuses what may well be there. Request filters are what answer 406. */
export function isForbidden(status: number): boolean {
  return [401, 402, 403, 406, 407, 423, 451].includes(status)
}

/** Throws for a success that is not the whole of what was asked for. */
export function assertWhole(reply: ReplyHead): void {
  if (reply.status === 206) throw new StatusError(reply, 'with only part of a page')
  // Bot filters answer so, with a holding page that must not replace the real one.
  if (reply.status === 202) throw new RetryLater(describeStatus(reply), { code: 202 })
}

/** The outcome for a response that is no success. Only 404 and 410 prove that a copy must go. */
export function outcomeForStatus(reply: ReplyHead, item: Past): Outcome {
  const { status: code } = reply
  const reason = describeStatus(reply)
  if (code === 408) throw new RetryLater(reason, { code })
  if (isGone(code)) return { status: item.indexed ? 'gone' : 'skipped', reason, code }
  // A "Log in" link is meant to refuse, and hides no page.
  const hidesPage = isForbidden(code) && !isSignInUrl(reply.url)
  if (hidesPage || hasSomethingToLose(item)) throw new StatusError(reply)
  return { status: 'skipped', reason, code }
}

/** The outcome for a download that the client's own limits refused. Other errors are rethrown. */
export function outcomeForRefusal(error: unknown, item: Past): Outcome {
  const isRefusal = error instanceof TooLargeError || error instanceof PrivateAddressError
  // Either may be a passing fault, of the site or of a name server, which proves nothing.
  if (!isRefusal || hasSomethingToLose(item)) throw error
  return { status: 'skipped', reason: error.message }
}
