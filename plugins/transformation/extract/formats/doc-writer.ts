import { Paragraph } from '../paragraph.ts'
import type { Prose } from '../prose.ts'
import { sprm, valuesOf } from './doc-properties.ts'
import { styleOf } from './doc-styles.ts'
import { textOfField } from './field-codes.ts'
import { applyStyle, Numbering } from './word-numbering.ts'
import type { Styles } from './word-styles.ts'

const marks = {
  picture: '\x01',
  drawing: '\b',
  cell: '\x07',
  paragraph: '\r',
  page: '\f',
  field: '\x13',
  result: '\x14',
  fieldEnd: '\x15',
}
const characters: Record<string, string> = { '\t': '\t', '\v': '\n', '\x0e': '\n', '\x1e': '-' }

// biome-ignore lint/suspicious/noControlCharactersInRegex: Word marks its structure with them
const tokens = /[\x00-\x1f]|[^\x00-\x1f]+/g

/** Turns the characters of a Word file, with their marks, into paragraphs and tables. */
export class WordWriter {
  readonly numbering = new Numbering()
  styles: Styles = () => ({})
  hasPictures = false
  readonly prose: Prose
  /** A paragraph's formatting is known only at its end. */
  #paragraph = new Paragraph()
  /** The part that each open field has reached. Its code comes before its result. */
  readonly #fields: ('code' | 'result')[] = []
  #openCodes = 0
  #code = ''

  constructor(prose: Prose) {
    this.prose = prose
  }

  /** `propertiesAt` gives the formatting of the paragraph that ends at an index of `text`. */
  write(text: string, propertiesAt: (index: number) => Buffer | undefined, isRaised = false): void {
    for (const { 0: token, index } of text.matchAll(tokens)) {
      if (token === marks.field || token === marks.result || token === marks.fieldEnd) {
        this.#markField(token)
      } else if (token === marks.paragraph || token === marks.cell || token === marks.page) {
        this.#endParagraph(token, propertiesAt(index))
      } else if (token === marks.picture || token === marks.drawing) {
        this.hasPictures = true
      } else {
        const shown = token < ' ' ? (characters[token] ?? '') : token
        if (this.#openCodes > 0) this.#code += shown
        else this.#paragraph.write(shown, isRaised)
      }
    }
  }

  #markField(mark: string): void {
    if (mark === marks.field) {
      this.#fields.push('code')
      this.#openCodes++
      return
    }
    if (this.#fields.pop() === 'code') this.#endCode()
    if (mark === marks.result) this.#fields.push('result')
  }

  #endCode(): void {
    this.#openCodes--
    if (this.#openCodes > 0) return
    this.#paragraph.write(textOfField(this.#code))
    this.#code = ''
  }

  #endParagraph(mark: string, properties: Buffer = Buffer.alloc(0)): void {
    const { prose } = this
    const values = valuesOf(properties.subarray(2))
    const { text } = this.#paragraph
    this.#paragraph = new Paragraph()
    if (values.get(sprm.endsRow)) {
      prose.endRow()
      return
    }
    prose.tables = values.get(sprm.inTable) ? 1 : 0
    // A page break is only a character of the paragraph around it, and takes no number.
    if (mark === marks.page && !text.trim()) return
    if (mark !== marks.page && !values.get(sprm.endsInnerRow)) {
      const id = properties.length >= 2 ? properties.readUInt16LE(0) : 0
      applyStyle(prose, styleOf(id, values, this.styles), this.numbering)
    }
    prose.write(text)
    if (mark === marks.cell && prose.tables > 0) prose.endCell()
    else prose.endParagraph()
  }
}
