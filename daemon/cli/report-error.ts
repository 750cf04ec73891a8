import { messageOf, TrawldError } from '../errors.ts'
import { scrubber } from './logging.ts'
import { note, printableLines, styled } from './terminal.ts'

/** Prints the error that ended a command, and returns the exit status. */
export function reportError(error: unknown): number {
  const isBug = error instanceof TypeError || error instanceof ReferenceError
  const message = isBug ? String(error.stack) : messageOf(error)
  const type = error instanceof TrawldError ? ` (${error.type})` : ''
  const text = printableLines(scrubber.scrub(message)) + styled('gray', type, process.stderr)
  note(`${styled('red', 'error:', process.stderr)} ${text}`)
  const isUsage =
    error instanceof TrawldError && (error.code === 'invalid' || error.code === 'not_found')
  return isUsage ? 2 : 1
}
