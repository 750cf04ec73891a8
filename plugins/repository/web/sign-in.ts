import { decodeMarkup, readHtml } from 'trawld/sdk/content'
import { describeStatus, placeOf, type Reply } from 'trawld/sdk/http'
import { isSignInPage } from 'trawld/sdk/web'
import { type FilledForm, type FormOptions, fillForm } from './form.ts'
import { NoBrowserError } from './render/executable.ts'
import type { WebStorage } from './render/page-script.ts'
import type { Site } from './site.ts'

export interface OriginStorage {
  origin: string
  values: WebStorage
}

/** Why the site refused; or else what scripts kept of the session, beside the cookies it sent. */
export type SignInResult =
  | { refusal: string; status?: number }
  | { cookies?: { header: string; url: string }[]; storage?: OriginStorage }

/** A server that answers so has not looked at the password, so another try cannot lock anyone out. */
const TAKES_NO_FORM = [404, 405, 415]

async function post(
  site: Site,
  page: Reply,
  filled: FilledForm,
  signal: AbortSignal,
): Promise<SignInResult> {
  const { action, body } = filled
  const covers = (url: URL) => site.mayHaveCredentials(url)
  if (!covers(action)) {
    return {
      refusal: `the password would go to ${action.origin}, which is not in credentialOrigins`,
    }
  }

  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    origin: page.url.origin,
    referer: placeOf(page.url),
  }
  const reply = await site.client.follow(action, { signal, method: 'POST', headers, body }, covers)
  // The page that a good sign-in leads on to may well be missing.
  const ledOn = reply.url !== action && reply.status === 404
  if (reply.status >= 400 && !ledOn) return { refusal: describeStatus(reply), status: reply.status }
  const shown = readHtml(reply.body, { charset: reply.charset })
  if (!isSignInPage(shown)) return {}
  return { refusal: 'it showed the form again; check the user name and password' }
}

async function inBrowser(site: Site, form: FormOptions, signal: AbortSignal) {
  try {
    return await (await site.renderer()).signIn(form, signal)
  } catch (error) {
    if (error instanceof NoBrowserError) return error
    throw error
  }
}

/** Sends the sign-in form once: as it is if that will do, and else from the browser. */
export async function submitForm(
  site: Site,
  form: FormOptions,
  signal: AbortSignal,
): Promise<SignInResult> {
  const { render } = site.options
  const page = await site.client.follow(new URL(form.url), { signal, wants: () => true })
  const html = decodeMarkup(page.body, page.charset)
  const filled = fillForm(html, page.url, form)
  const mayRender = render !== 'never' && page.status < 300 && /<script\b|\bonsubmit=/i.test(html)

  let posted: SignInResult | undefined
  if (filled && (!mayRender || (render === 'auto' && !filled.isScripted))) {
    posted = await post(site, page, filled, signal)
    const wasIgnored = 'refusal' in posted && TAKES_NO_FORM.includes(posted.status ?? 0)
    if (!wasIgnored || !mayRender) return posted
  }
  if (!mayRender) {
    return {
      refusal: page.status < 300 ? 'it has no form with a password field' : describeStatus(page),
    }
  }

  const result = await inBrowser(site, form, signal)
  if (!(result instanceof NoBrowserError)) return result
  if (!filled) return { refusal: `its form needs scripts, but ${result.message}` }
  posted ??= await post(site, page, filled, signal)
  if (!('refusal' in posted)) return posted
  return { refusal: `${posted.refusal}. Its form may need scripts, but ${result.message}` }
}
