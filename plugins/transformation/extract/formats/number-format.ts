/** Writes a cell's stored number as people see it. */
export type NumberFormat = (stored: string) => string

/** The serial number of 1 January 1970, where days count from 1900 and from 1904. */
export const epochs = { 1900: 25_569, 1904: 24_107 }

const DAY = 86_400
/** The serial number of the year 10000. */
const END_OF_DATES = 2_958_466
/** The longest format code that Excel takes. */
const MAX_CODE_LENGTH = 255

/** Excel shows 15 digits, and stores 0.1 as 0.10000000000000001. */
export function plainNumber(stored: string): string {
  const number = Number(stored)
  if (!stored || !Number.isFinite(number) || /^-?\d+$/.test(stored)) return stored
  return String(Number(number.toPrecision(15)))
}

/** The format with this code or built-in id. Dates are ISO 8601, which no reader can mistake. */
export async function numberFormat(
  codeOrId: string | number,
  epoch = epochs[1900],
): Promise<NumberFormat> {
  const kind = typeof codeOrId === 'number' ? kindOfBuiltIn(codeOrId) : kindOfCode(codeOrId)
  if (kind === 'plain') return plainNumber
  if (kind !== 'number') return (stored) => formatMoment(stored, kind, epoch)

  const { format, getFormatFromId, isValidFormat } = await import('numfmt')
  const stated = typeof codeOrId === 'number' ? getFormatFromId(codeOrId) : codeOrId
  // In `[$€-407]` the locale only tells currencies apart; it does not change the decimal point.
  const code = stated.replace(/(\[\$[^\]-]*)-[^\]]*\]/g, '$1]')
  if (code === 'General' || !isValidFormat(code)) return plainNumber
  return (stored) => {
    const number = Number(stored)
    if (!stored || !Number.isFinite(number)) return stored
    return format(code, number, { throws: false }).trim()
  }
}

type Moment = 'date' | 'time' | 'duration'
type Kind = Moment | 'number' | 'plain'

/** ECMA-376 part 1, 18.8.30. The ids from 27 to 36 and 50 to 58 are East Asian dates and times. */
function kindOfBuiltIn(id: number): Kind {
  const within = (low: number, high: number) => id >= low && id <= high
  if (id === 46) return 'duration'
  if (within(18, 21) || within(32, 33) || within(45, 47)) return 'time'
  if (within(14, 22) || within(27, 36) || within(50, 58)) return 'date'
  return within(1, 13) || within(37, 48) ? 'number' : 'plain'
}

function kindOfCode(code: string): Kind {
  // The library's General rounds to the 11 characters of a narrow column.
  if (code.length > MAX_CODE_LENGTH || /^(?:general|@|;*)$/i.test(code)) return 'plain'
  const symbols = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, '')
  if (/[dy]|mmm/i.test(symbols)) return 'date'
  if (/\[[hms]/i.test(symbols)) return 'duration'
  return /[hs]/i.test(symbols) ? 'time' : 'number'
}

function formatMoment(stored: string, kind: Moment, epoch: number): string {
  const number = Number.parseFloat(stored)
  if (!(number >= 0 && number < END_OF_DATES)) return plainNumber(stored)
  const seconds = Math.round(number * DAY)
  const iso = new Date((seconds - epoch * DAY) * 1000).toISOString()
  if (kind === 'duration') return Math.floor(seconds / 3600) + iso.slice(13, 19)
  if (kind === 'time') return iso.slice(11, 19)
  return seconds % DAY === 0 ? iso.slice(0, 10) : `${iso.slice(0, 10)} ${iso.slice(11, 19)}`
}
