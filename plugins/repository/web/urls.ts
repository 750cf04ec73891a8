import { normalizeEscapes } from 'trawld/sdk/web'

const trackingParameter =
  /^(?:utm_\w+|gclid|dclid|gbraid|wbraid|fbclid|msclkid|mc_[ce]id|_ga|_gl|jsessionid|phpsessid)$/i

/**
 * Resolves a link as a browser would, and gives it the one spelling that serves as its id. Case,
 * trailing slashes and the order of parameters stay, since a server may tell those apart.
 */
export function normalizeUrl(href: string, base?: string, ignored: string[] = []): URL | undefined {
  let url: URL
  try {
    url = new URL(href, base)
  } catch {
    return undefined
  }
  if (url.protocol !== 'http:' && url.protocol !== 'https:') return undefined
  if (!/[#%;?@]/.test(url.href)) return url

  const path = normalizeEscapes(url.pathname).replace(/;jsessionid=[^/;]*/i, '')
  const parameters = normalizeEscapes(url.search.slice(1))
    .split('&')
    .filter((parameter) => {
      const name = parameter.split('=', 1)[0] as string
      return parameter !== '' && !trackingParameter.test(name) && !ignored.includes(name)
    })
  return new URL(url.origin + path + (parameters.length > 0 ? `?${parameters.join('&')}` : ''))
}
