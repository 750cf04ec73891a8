/** Whether `to` is the origin of `from`, or that host's upgrade to HTTPS. */
export function isSameServer(from: URL, to: URL): boolean {
  return from.hostname === to.hostname && isSameSite(from, to)
}

/** Whether `to` differs from the origin of `from` by at most `www.` and an upgrade to HTTPS. */
export function isSameSite(from: URL, to: URL): boolean {
  if (siteName(from) !== siteName(to)) return false
  return from.protocol === to.protocol ? from.port === to.port : to.protocol === 'https:'
}

/** A host's name without `www.`. */
export function siteName({ hostname }: URL): string {
  return hostname.startsWith('www.') ? hostname.slice(4) : hostname
}

/** An address as messages give it: without its query, which may hold a secret. */
export function placeOf({ origin, pathname }: URL): string {
  return origin + pathname
}
