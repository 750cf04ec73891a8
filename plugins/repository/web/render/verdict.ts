import { PermanentError, RetryLater } from 'trawld/sdk'
import type { HtmlPage } from 'trawld/sdk/content'
import type { Fault } from './faults.ts'
import { isPlaceholder, isShort, looksLikeError } from './placeholders.ts'

const MAX_CAUSES = 3

/** Whether a rendered page shows no more than a shell does. A sign-in form has little to say. */
export function isStillShell(page: HtmlPage, shell: HtmlPage): boolean {
  if (page.asksForPassword) return false
  if (isPlaceholder(page.text)) return true
  // An application draws a page's heading before it has the rest.
  const isOld = (line: string) => line.startsWith('#') || shell.text.includes(line)
  return page.isShell && isShort(page.text) && page.text.split('\n').every(isOld)
}

/** Whether what went wrong may have kept the page from showing its content. */
export function mayLackContent(page: HtmlPage, shell: HtmlPage, faults: Fault[]): boolean {
  const [worst] = faults
  if (!worst) return false
  if (worst.severity === 'major' && isShort(page.text)) return true
  if (page.isShell && faults.some(({ status }) => status)) return true
  return isStillShell(page, shell) || looksLikeError(page.text)
}

/** The error for a page with these faults, worst first. It keeps a server's `Retry-After`. */
export function renderError(faults: Fault[]): Error {
  const errors = faults.map(({ error }) => error)
  const causes = [...new Set(errors.map(({ message }) => message))].slice(0, MAX_CAUSES)
  const message = `it could not be rendered: ${causes.join('; and ')}`
  const [first] = errors
  if (first instanceof RetryLater) {
    const { at, after, pauseBin, code } = first
    return new RetryLater(message, { at, after, pauseBin, code })
  }
  const isFinal = faults[0]?.severity === 'fatal' ? [first] : errors
  const mayPass = isFinal.some((error) => !(error instanceof PermanentError))
  return mayPass ? new Error(message) : new PermanentError(message)
}
