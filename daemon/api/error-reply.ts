import { ConfigError } from '../config/problems.ts'
import type { Daemon } from '../daemon.ts'
import { type ErrorType, messageOf, TrawldError } from '../errors.ts'
import { FailureError } from '../runner/failure.ts'

const MAX_PROBLEMS = 100

function typeOf(error: unknown, { health }: Daemon): ErrorType {
  if (error instanceof FailureError) return 'plugin_failed'
  const { statusCode = 500 } = error as { statusCode?: number }
  if (statusCode < 500) return statusCode === 413 ? 'request_too_large' : 'bad_request'
  return health.problem ? 'store_unavailable' : 'internal_error'
}

/** Whatever was thrown, as a reply with no secret in it. */
export function errorReply(thrown: unknown, daemon: Daemon) {
  const { scrub } = daemon.scrubber
  const error =
    thrown instanceof TrawldError
      ? thrown
      : new TrawldError(typeOf(thrown, daemon), messageOf(thrown))
  const { code, type } = error
  const message =
    type === 'request_too_large' ? 'the request is over the limit of 4MB' : scrub(messageOf(error))
  if (type === 'internal_error') daemon.log.error({ stack: (thrown as Error).stack }, message)
  const problems =
    error instanceof ConfigError
      ? error.problems
          .slice(0, MAX_PROBLEMS)
          .map((one) => ({ ...one, message: scrub(one.message) }))
      : undefined
  const { statusCode: status = error.status } = thrown as { statusCode?: number }
  return { status, body: { code, type, message, problems } }
}
