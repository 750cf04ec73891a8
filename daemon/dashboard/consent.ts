import { request } from './api.ts'
import { isWebAddress } from './paths.ts'

// The provider sends the browser back to the dashboard, which hands its answer to the daemon.

const PENDING_KEY = 'trawld-consent'

export const redirectUri = () => location.origin + location.pathname

export async function startConsent(name: string): Promise<void> {
  const body = { name, redirectUri: redirectUri() }
  const { url } = await request<{ url: string }>('POST', '/consent/start', { body })
  if (!isWebAddress(url)) throw new Error('The provider has no web address.')
  sessionStorage.setItem(PENDING_KEY, JSON.stringify({ name, view: location.hash }))
  location.assign(url)
}

export interface Connected {
  tone: 'good' | 'warn' | 'bad'
  text: string
  /** The view that asked for it. */
  view: string
}

/** Resolves to how it went, if this page has been loaded with a provider's answer. */
export async function finishConsent(): Promise<Connected | undefined> {
  const pending = sessionStorage.getItem(PENDING_KEY)
  if (!pending || !new URLSearchParams(location.search).has('state')) return undefined
  const { name, view } = JSON.parse(pending)
  const body = { name, redirectedTo: redirectUri() + location.search }
  sessionStorage.removeItem(PENDING_KEY)
  history.replaceState(null, '', redirectUri() + view)
  try {
    const { endsAt } = await request<{ endsAt?: string }>('POST', '/consent/finish', { body })
    if (!endsAt) return { view, tone: 'good', text: `${name} is connected.` }
    const until = new Date(endsAt).toLocaleString()
    const text = `${name} is connected until ${until}, since no refresh token came. Most providers want offline_access in auth.scope.`
    return { view, tone: 'warn', text }
  } catch (error) {
    return { view, tone: 'bad', text: (error as Error).message }
  }
}
