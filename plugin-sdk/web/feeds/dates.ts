import { offsetIn } from './zones.ts'

// `Date.parse` knows few zone names, and takes a date with none for the machine's local time.

const MAX_LENGTH = 100
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'sv', 'da', 'pl', 'ru', 'el', 'tr']
const TIME = /(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?(?:\s*([ap])\.?m\b\.?)?/
/** A year may follow the time and the zone, as in `Sat Jan 2 08:00:00 CET 2027`. */
const LATE_YEAR = /(?<=\s)\d{4}(?!\d)/

type Day = [year: number, month: number, day: number]

let months: Map<string, number> | undefined

/** The first three, four or all letters of months' names. English wins where two disagree. */
function monthsByName(): Map<string, number> {
  const byName = new Map<string, number>()
  for (const language of LANGUAGES.toReversed()) {
    const format = new Intl.DateTimeFormat(language, {
      month: 'long',
      day: 'numeric',
      timeZone: 'UTC',
    })
    for (let month = 1; month <= 12; month++) {
      const parts = format.formatToParts(Date.UTC(2000, month - 1, 15))
      const name = parts.find(({ type }) => type === 'month')?.value.toLowerCase() ?? ''
      for (const length of [3, 4, name.length]) byName.set(name.slice(0, length), month)
    }
  }
  return byName
}

function monthIn(text: string): number | undefined {
  months ??= monthsByName()
  // The last, since a weekday comes first and may look like one: `mar., 5 janv.`
  const words = text.match(/\p{L}+/gu) ?? []
  return words.map((word) => months?.get(word)).findLast(Boolean)
}

/** RFC 5322, 4.3 */
const fullYear = (year: number) => (year >= 100 ? year : year + (year < 50 ? 2000 : 1900))

function dayIn(text: string): Day | undefined {
  const digits = text.match(/\d+/g) ?? []
  const [first = Number.NaN, second, third] = digits.map(Number)
  const startsWithYear = digits[0]?.length === 4
  const month = digits.length < 3 ? monthIn(text) : undefined
  if (month && startsWithYear) return [first, month, second ?? 1]
  if (month) return second === undefined ? undefined : [fullYear(second), month, first]
  if (startsWithYear) return [first, second ?? 1, third ?? 1]
  if (second === undefined || third === undefined) return undefined
  // 1/2/2027 is American, and 1.2.2027 is not.
  const isMonthFirst = second > 12 || (first <= 12 && !text.includes('.'))
  return isMonthFirst ? [fullYear(third), first, second] : [fullYear(third), second, first]
}

/** Gives ISO 8601's basic form its punctuation, and a time in the basic or the hour-only form too. */
function punctuated(text: string): string {
  return text
    .replace(/^(\d{4})(\d\d)(\d\d)(?=$|t|\s|\d{6})/, '$1-$2-$3 ')
    .replace(/^([\d-]{10})[\st]+(\d\d)(\d\d)?(\d\d)?(?![\d:])/, (_, day, ...time) => {
      return `${day} ${time[0]}:${time[1] ?? 0}:${time[2] ?? 0}`
    })
    .replace(/(?<![\d:])(\d\d?)\s?([ap]m)\b/, '$1:00 $2')
}

function timeOf(written: string): number | undefined {
  if (/^\d{9,10}$/.test(written)) return Number(written) * 1000
  if (/^\d{13}$/.test(written)) return Number(written)

  const text = punctuated(written)
  const clock = /^[\d-]{10}[+-]/.test(text) ? null : TIME.exec(text)
  const before = text.slice(0, clock?.index)
  const after = clock ? text.slice(clock.index + clock[0].length) : ''
  const found = before.trim() ? dayIn(`${before} ${LATE_YEAR.exec(after) ?? ''}`) : dayIn(after)
  if (!found) return undefined

  const [year, month, day] = found
  const [, hour = 0, minute = 0, second = 0, fraction = '0', half] = clock ?? []
  const hours = half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : Number(hour)
  const midnight = new Date(Date.UTC(year, month - 1, day))
  const isReal = midnight.getUTCMonth() === month - 1 && year >= 1000 && year <= 9999
  if (!isReal || hours > 24 || Number(minute) > 59 || Number(second) > 60) return undefined
  const offset = offsetIn(before.trim() ? after : after.replace(/\d+-\d+-\d+/, '')) ?? 0
  const seconds = (hours * 60 + Number(minute) - offset) * 60 + Number(second)
  return midnight.getTime() + seconds * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3))
}

/** The first of these that is a date, as ISO 8601. One with no zone, or an unknown one, is in UTC. */
export function firstDate(...candidates: (string | undefined)[]): string | undefined {
  for (const text of candidates) {
    const time = text && text.length <= MAX_LENGTH ? timeOf(text.trim().toLowerCase()) : undefined
    if (time !== undefined) return new Date(time).toISOString()
  }
  return undefined
}
