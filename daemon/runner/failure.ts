import { fileURLToPath } from 'node:url'
import { messageOf } from '../errors.ts'
import { builtPath } from '../installation.ts'
import type { Failure } from '../sync/results.ts'

/** A failure that has been described, on its way up a call stack or across to another process. */
export class FailureError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.reason)
  }
}

const MAX_REASON_LENGTH = 2000

/** The first place in a stack trace that is a user's own code. */
export function sourceLine(stack: unknown): string | undefined {
  for (const line of String(stack).split('\n')) {
    const [, place, number] =
      /^\s+at (?:.*\()?(?:async )?((?:file:\/\/)?\/.*?):(\d+):\d+\)?$/.exec(line) ?? []
    const path = place?.startsWith('file:') ? fileURLToPath(place) : place
    if (path && !path.startsWith(builtPath('')) && !path.includes('/node_modules/')) {
      return `${path}:${number}`
    }
  }
  return undefined
}

/** An error's message, and the line of the plugin that threw it. */
export function describeError(error: unknown): string {
  const line = error instanceof Error ? sourceLine(error.stack) : undefined
  return messageOf(error).slice(0, MAX_REASON_LENGTH) + (line ? ` (${line})` : '')
}

/** Turns whatever was thrown into a verdict and a reason that starts with `where`. */
export function toFailure(error: unknown, where?: string, now = 0): Failure {
  if (error instanceof FailureError) return error.failure
  const reason = (where ? `${where}: ` : '') + describeError(error)
  const { name, at, after, pauseBin, code } = Object(error)
  const failure = {
    reason,
    // The number on an abort or a timeout is the web platform's, and not the source's.
    code:
      typeof code === 'number' && !(error instanceof DOMException) && name !== 'AbortError'
        ? code
        : undefined,
  }
  if (name === 'StopRun') return { ...failure, verdict: 'stop' }
  if (name === 'PermanentError') return { ...failure, verdict: 'fail' }
  if (name !== 'RetryLater') return { ...failure, verdict: 'retry' }
  const time = Number.isFinite(after) ? now + after : at
  return { ...failure, verdict: 'retry', at: Number.isFinite(time) ? time : undefined, pauseBin }
}
