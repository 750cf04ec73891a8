import type { Prose } from '../prose.ts'
import { sprm, valuesOf } from './doc-properties.ts'

const marks = {
  cell: '\x07',
  paragraph: '\r',
  page: '\f',
  field: '\x13',
  result: '\x14',
  fieldEnd: '\x15',
}
const characters: Record<string, string> = { '\t': '\t', '\v': '\n', '\x0e': '\n', '\x1e': '-' }
/** The built-in styles "Heading 1" to "Heading 9" always have these numbers. */
const LAST_HEADING_STYLE = 9
/** Higher numbers take a paragraph out of its style's list. */
const LAST_LIST = 0x7fe

// biome-ignore lint/suspicious/noControlCharactersInRegex: Word marks its structure with them
const tokens = /[\x00-\x1f]|[^\x00-\x1f]+/g

/** Turns the characters of a Word file, with their marks, into paragraphs and tables. */
export class WordWriter {
  readonly #prose: Prose
  /** A paragraph's formatting is known only at its end. */
  #paragraph = ''
  /** For each open field, whether its result has begun. What comes before that is its code. */
  readonly #fields: boolean[] = []
  #openCodes = 0

  constructor(prose: Prose) {
    this.#prose = prose
  }

  /** `propertiesAt` gives the formatting of the paragraph that ends at an index of `text`. */
  write(text: string, propertiesAt: (index: number) => Buffer | undefined): void {
    for (const { 0: token, index } of text.matchAll(tokens)) {
      if (token === marks.field || token === marks.result || token === marks.fieldEnd) {
        this.#markField(token)
      } else if (token === marks.paragraph || token === marks.cell || token === marks.page) {
        this.#endParagraph(token, propertiesAt(index))
      } else if (this.#openCodes === 0) {
        this.#paragraph += token < ' ' ? (characters[token] ?? '') : token
      }
    }
  }

  #markField(mark: string): void {
    if (mark !== marks.field && this.#fields.pop() === false) this.#openCodes--
    if (mark !== marks.fieldEnd) this.#fields.push(mark === marks.result)
    if (mark === marks.field) this.#openCodes++
  }

  #endParagraph(mark: string, properties: Buffer = Buffer.alloc(0)): void {
    const prose = this.#prose
    const values = valuesOf(properties.subarray(2))
    const text = this.#paragraph
    this.#paragraph = ''
    if (values.get(sprm.endsRow)) {
      prose.endRow()
    } else if (values.get(sprm.inTable)) {
      prose.tables = 1
      prose.write(`${text} `)
      if (mark === marks.cell) prose.endCell()
    } else {
      prose.tables = 0
      prose.endParagraph()
      const level = headingLevel(properties, values)
      const list = values.get(sprm.list) ?? 0
      if (level) prose.heading(level)
      if (list > 0 && list <= LAST_LIST) prose.bullet()
      prose.write(text)
      prose.endParagraph()
    }
  }
}

function headingLevel(properties: Buffer, values: Map<number, number>): number {
  const style = properties.length >= 2 ? properties.readUInt16LE(0) : 0
  const outline = values.get(sprm.outlineLevel)
  const level = outline === undefined ? style : outline + 1
  return level <= LAST_HEADING_STYLE ? level : 0
}
