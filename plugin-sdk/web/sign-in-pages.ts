import type { HtmlPage } from '../content/html/page.ts'

/** A page with more text than this has something to say beside its password field. */
const MAX_FORM_TEXT = 200
const signInTitle = /\b(?:log|sign)[ -]?(?:in|on)\b/i
const signInPath = /\/(?:[\w-]*(?:log|sign)[-_]?[io]n|sso|saml2?|auth|authorize)(?:\.\w+)?(?:\/|$)/i

/** Whether a page is a sign-in form, and not a real page that has one beside its content. */
export function isSignInPage(page: HtmlPage | undefined): boolean {
  if (!page?.asksForPassword) return false
  return page.text.length <= MAX_FORM_TEXT || signInTitle.test(page.title ?? '')
}

/** Whether a URL is named like a place to sign in. */
export function isSignInUrl(url: URL): boolean {
  return signInPath.test(url.pathname)
}
