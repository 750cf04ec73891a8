const TIME = /\d:\d\d/
const ZONE = /:\d\d(?:\.\d+)? ?(?:Z|GMT|UTC?|[ECMP][SD]T|[+-]\d\d)/i

/** The time in an HTTP header, in milliseconds since 1970, or `NaN` if it holds none. */
export function parseHttpDate(value: string | null | undefined): number {
  // `Date.parse` would make a date of nearly anything, such as `-1`.
  if (!value || !TIME.test(value)) return Number.NaN
  if (ZONE.test(value)) return Date.parse(value)
  // Every HTTP date is in GMT, though the asctime form does not say so (RFC 9110, 5.6.7).
  return Date.parse(`${value.replace(/(\d)T(\d)/, '$1 $2')} GMT`)
}
