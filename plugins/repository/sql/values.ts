export const isInteger = (text: string) => /^-?\d+$/.test(text)
export const isHex = (text: string) => /^([\da-f]{2})+$/.test(text)
export const toHex = (text: string) => Buffer.from(text).toString('hex')

/** A database's timestamp in ISO 8601, with every digit. One with no zone is taken as UTC. */
export function isoTimestamp(text: string): string {
  return text.replace(/^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d(?::[\d.]+)?)(?:\+00)?$/, '$1T$2Z')
}

export function textOf(value: unknown): string | undefined {
  if (value === null || value === undefined) return undefined
  if (value instanceof Uint8Array) return Buffer.from(value).toString()
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

/** As seconds, this would be past the year 5000. */
const FIRST_MILLISECONDS = 1e11

/** Nothing for what is no date, such as MySQL's zeros or PostgreSQL's infinity. */
export function dateOf(value: unknown): Date | undefined {
  const date =
    typeof value === 'number'
      ? new Date(value < FIRST_MILLISECONDS ? value * 1000 : value)
      : new Date(isoTimestamp(textOf(value) ?? ''))
  return Number.isNaN(date.getTime()) ? undefined : date
}
