import { PermanentError, RetryLater } from '../errors.ts'
import { PrivateAddressError } from '../http/addresses.ts'
import { type ReplyHead, TooLargeError } from '../http/exchange.ts'
import { describeStatus, isForbidden, isGone, isPassingForPage } from '../http/statuses.ts'
import type { Item, Outcome } from '../item.ts'
import { isSignInUrl } from './sign-in-pages.ts'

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
  if (isPassingForPage(code)) throw new RetryLater(reason, { code })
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
