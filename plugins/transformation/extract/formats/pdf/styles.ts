import type { Bindings } from './bindings.ts'
import type { Frame } from './frame.ts'
import type { Style } from './model.ts'
import { readHeadingTags } from './tags.ts'

type Font = Pick<Style, 'bold' | 'monospaced'> & { name: string; id: number }

// Flags and weights are often missing or wrong, so names count too. The short ones are TeX's.
const boldName = /bold|black|heavy|demi|-medi(ital)?$|-(bd|blk)|cmb|sfbx|sfsx|w[6-9]$/i
const lightName = /regular|regu$|roman$|light|book$|^cm|^sf[rt]/i
const monospacedName =
  /mono(?!type)|monl|courier|consol|menlo|monaco|typewriter|code(?!c)|cmtt|sftt|txtt|t1xtt/i
const FIXED_PITCH_FLAG = 1
const FORCE_BOLD_FLAG = 1 << 18
/** Word processors stroke the outline of a font that has no bold face. */
const FILL_AND_STROKE = 2

/** Without the tag that marks a subset. */
export function fontNameOf(pdf: Bindings, font: number): string {
  const name = pdf.string((...into) => pdf.api.FPDFFont_GetBaseFontName(font, ...into), 'latin1')
  return name.replace(/^[A-Z]{6}\+/, '')
}

/** Reads the styles of one page's text. Equal styles are the same object. */
export class Styles {
  readonly #pdf: Bindings
  readonly #frame: Frame
  readonly #textPage: number
  readonly #levels: Map<number, number>
  readonly #fonts = new Map<number, Font>()
  readonly #styles = new Map<number, Style>()

  constructor(pdf: Bindings, frame: Frame, page: number, textPage: number) {
    this.#pdf = pdf
    this.#frame = frame
    this.#textPage = textPage
    this.#levels = readHeadingTags(pdf, page)
  }

  /** The style of a text object, which holds the character at `index`. */
  of(object: number, index: number): Style {
    const pdf = this.#pdf
    const { api } = pdf
    const font = this.#font(api.FPDFTextObj_GetFont(object))
    api.FPDFText_GetMatrix(this.#textPage, index, pdf.scratch)
    const a = pdf.float(0)
    const b = pdf.float(1)
    const determinant = a * pdf.float(3) - b * pdf.float(2)
    const fontSize = api.FPDFText_GetFontSize(this.#textPage, index)
    const scale = Math.abs(determinant) / Math.hypot(a, b)
    const tenths = Math.max(1, Math.round(10 * Math.abs(fontSize) * scale) || 0)
    const turned = !this.#frame.isUpright(a, b)
    const bold = font.bold || api.FPDFTextObj_GetTextRenderMode(object) === FILL_AND_STROKE
    const artifact = this.#isArtifact(object)
    const level = this.#levels.get(api.FPDFPageObj_GetMarkedContentID(object))
    const { monospaced } = font

    const flags = 4 * Number(bold) + 2 * Number(turned) + Number(artifact)
    // One number for each distinct style, which is quicker to look up than a string.
    const key = 64 * (font.id * 1e6 + tenths) + 8 * (level ?? 0) + flags
    let style = this.#styles.get(key)
    if (!style) {
      style = { size: tenths / 10, font: font.name, bold, monospaced, turned, artifact, level }
      this.#styles.set(key, style)
    }
    return style
  }

  #font(handle: number): Font {
    const known = this.#fonts.get(handle)
    if (known) return known
    const { api } = this.#pdf
    const name = fontNameOf(this.#pdf, handle)
    const flags = Math.max(0, api.FPDFFont_GetFlags(handle))
    const isHeavy = api.FPDFFont_GetWeight(handle) >= 600 || (flags & FORCE_BOLD_FLAG) !== 0
    const font = {
      name,
      id: this.#fonts.size,
      bold: boldName.test(name) || (isHeavy && !lightName.test(name)),
      monospaced:
        monospacedName.test(name) ||
        (flags & FIXED_PITCH_FLAG) !== 0 ||
        this.#hasEqualWidths(handle),
    }
    this.#fonts.set(handle, font)
    return font
  }

  #hasEqualWidths(font: number): boolean {
    const { api, scratch } = this.#pdf
    const widths = [...'ieET'].map((letter) => {
      const isKnown = api.FPDFFont_GetGlyphWidth(font, letter.charCodeAt(0), 1, scratch)
      return isKnown ? this.#pdf.float(0) : 0
    })
    // A subset of a font lacks some letters.
    const [narrow = 0, ...others] = widths
    const known = others.filter((width) => width > 0)
    return (
      narrow >= 0.5 && narrow < 0.65 && known.length > 0 && known.every((width) => width === narrow)
    )
  }

  #isArtifact(object: number): boolean {
    const { api, scratch } = this.#pdf
    if (api.FPDFPageObj_CountMarks(object) < 1) return false
    if (api.FPDFPageObj_GetMarkedContentID(object) >= 0) return false
    const mark = api.FPDFPageObj_GetMark(object, 0)
    const name = this.#pdf.string((buffer, size) => {
      // Unlike the others, this function writes the length to an address of its own.
      const length = scratch + size - 4
      return api.FPDFPageObjMark_GetName(mark, buffer, size - 4, length)
        ? (this.#pdf.bytes[length] ?? 0)
        : 0
    })
    return name === 'Artifact'
  }
}
