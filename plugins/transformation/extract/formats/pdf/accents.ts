import type { Box } from './model.ts'

/** The combining mark for each accent that a font can draw by itself. */
const marks = new Map(
  Object.entries({
    '`': '\u0300',
    '´': '\u0301',
    ˆ: '\u0302',
    '˜': '\u0303',
    '¯': '\u0304',
    '˘': '\u0306',
    '˙': '\u0307',
    '¨': '\u0308',
    '˚': '\u030a',
    '˝': '\u030b',
    ˇ: '\u030c',
    '¸': '\u0327',
  }).map(([accent, mark]) => [accent.charCodeAt(0), mark]),
)
const BACKTICK = 0x60
/** PDFium may put an accent after the rest of its letter's line. */
const MAX_DISTANCE = 100
/** Bounds the search on one page. */
const MAX_ACCENTS = 2000

/** TeX draws é as an accent and an e in one place. This joins them, and leaves 0 for the accent. */
export function joinAccents(codes: Uint32Array, boxAt: (index: number) => Box): void {
  let accents = 0
  for (let index = 0; index < codes.length && accents < MAX_ACCENTS; index++) {
    const code = codes[index] as number
    const mark = code === BACKTICK || code > 127 ? marks.get(code) : undefined
    if (!mark) continue
    accents++
    const accent = boxAt(index)
    const last = Math.min(index + 2, codes.length - 1)
    for (let at = last; at >= Math.max(0, index - MAX_DISTANCE); at--) {
      if (at === index || !liesOver(accent, boxAt(at))) continue
      const letter = String.fromCharCode(codes[at] as number).replace('ı', 'i')
      const joined = (letter + mark).normalize('NFC')
      if (joined.length > 1) continue
      codes[at] = joined.charCodeAt(0)
      codes[index] = 0
      break
    }
  }
}

function liesOver(accent: Box, letter: Box): boolean {
  const x = (accent.left + accent.right) / 2
  const y = (accent.top + accent.bottom) / 2
  return x > letter.left && x < letter.right && y > letter.top && y < letter.bottom
}
