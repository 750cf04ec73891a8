import type { Bindings } from './bindings.ts'
import { fontNameOf } from './styles.ts'

/** Stands for a glyph whose character the file does not give. */
const UNKNOWN = 0xfffd

/** TeX's fonts of signs, whose codes would read as letters and digits. */
const mathFont = /^(?:cm(?:b?sy|ex|mi)|ms[ab]m)/i
/** The ligatures, quotes and dashes that TeX's text encodings, OT1 and T1, put below the space. */
const texCharacters: Record<number, number> = {
  11: 0xfb00,
  12: 0xfb01,
  13: 0xfb02,
  14: 0xfb03,
  15: 0xfb04,
  16: 0x201c,
  17: 0x201d,
  21: 0x2013,
  22: 0x2014,
  27: 0xfb00,
  28: 0xfb01,
  29: 0xfb02,
  30: 0xfb03,
  31: 0xfb04,
}

/** The code points of a page's characters, in PDFium's order. */
export function readCharacters(pdf: Bindings, textPage: number): Uint32Array {
  const { api } = pdf
  const codes = new Uint32Array(Math.max(0, api.FPDFText_CountChars(textPage)))
  const unmappedByFont = new Map<number, number[]>()
  for (let index = 0; index < codes.length; index++) {
    codes[index] = api.FPDFText_GetUnicode(textPage, index)
    if (api.FPDFText_HasUnicodeMapError(textPage, index) !== 1) continue
    const font = api.FPDFTextObj_GetFont(api.FPDFText_GetTextObject(textPage, index))
    const unmapped = unmappedByFont.get(font) ?? []
    unmapped.push(index)
    unmappedByFont.set(font, unmapped)
  }
  for (const [font, indexes] of unmappedByFont)
    resolveUnmapped(codes, indexes, fontNameOf(pdf, font))
  return codes
}

/** For a glyph with no mapping, PDFium gives its number in the font. In some fonts that is Unicode. */
function resolveUnmapped(codes: Uint32Array, indexes: number[], font: string): void {
  const text = indexes.map((index) => String.fromCharCode(codes[index] as number)).join('')
  // Bitmap fonts, as TeX writes them, have no names.
  const isBitmap = font === ''
  const isText = !mathFont.test(font) && readsAsText(text, isBitmap)
  for (const index of indexes) {
    const code = codes[index] as number
    if (isText && ((code >= 32 && code < 127) || code >= 0xa0)) continue
    codes[index] = (isText && isBitmap && texCharacters[code]) || UNKNOWN
  }
}

/** Glyph numbers have many control codes, or letters with few vowels among them. */
function readsAsText(text: string, trustsFewLetters: boolean): boolean {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0
  if (count(/[^ -~à-ÿ]/g) > 0.1 * text.length) return false
  const letters = count(/[a-z]/gi)
  if (trustsFewLetters && letters < 20) return true
  if (count(/[\d .,%-]/g) > 0.9 * text.length) return true
  return letters > 0.3 * text.length && count(/[aeiou]/gi) > 0.25 * letters
}

/** How many characters are in unknown words. A lone unknown one is mostly a bullet or a sign. */
export function countUnknown(texts: string[]): number {
  const text = texts.join(' ').toWellFormed()
  const runs = text.match(/[\ufffd\ue000-\uf8ff]{3,}/g) ?? []
  return runs.join('').length
}
