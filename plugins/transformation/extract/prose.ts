import { SkipDocument } from 'trawld/sdk'
import { collapseSpaces } from 'trawld/sdk/content'
import { tooMuchText } from './reader.ts'

/** A wider gap between a row's cells says nothing more, and would let a small file yield much. */
const MAX_REPEAT = 64
const MAX_CELLS = 1_000_000

/** Lays text out as documents have it: blank lines between paragraphs, `#` before headings. */
export class Prose {
  /** The first heading, which stands in for a missing title. */
  firstHeading?: string
  /** How many tables are open. The paragraphs of a cell, and tables inside it, share one line. */
  tables = 0
  readonly #limit: number
  readonly #joined: string[] = []
  #pieces: string[] = []
  #length = 0
  #open = ''
  #marker = ''
  #cells: string[] = []
  #afterRow = false

  constructor(limit: number) {
    this.#limit = limit
  }

  write(text: string): void {
    this.#count(text.length)
    this.#open += text
  }

  /** Makes the open paragraph a heading. */
  heading(level: number): void {
    this.#marker = `${'#'.repeat(Math.max(1, Math.min(level || 1, 6)))} `
  }

  /** Makes the open paragraph an entry of a list, unless it is a numbered heading. */
  bullet(): void {
    this.#marker ||= '- '
  }

  /** Writes a whole paragraph, or with a level, a heading. */
  paragraph(text: string, level?: number): void {
    this.endParagraph()
    if (level) this.heading(level)
    this.write(text)
    this.endParagraph()
  }

  endParagraph(): void {
    if (this.tables > 0) {
      this.write(' ')
      return
    }
    const marker = this.#marker
    const isHeading = marker.startsWith('#')
    const text = isHeading ? this.#takeLine() : this.#take().trim()
    if (isHeading && text) this.firstHeading ??= text
    if (text) this.#add('\n\n', marker + text)
    this.#afterRow = false
  }

  /** Ends a cell, which stands for `repeat` equal ones. */
  endCell(repeat = 1): void {
    if (this.tables > 1) return
    if (this.#cells.length >= MAX_CELLS) throw new SkipDocument('a row has over a million cells')
    const text = this.#takeLine()
    for (let count = Math.min(repeat, MAX_REPEAT); count > 0; count--) {
      this.#count(count > 1 ? text.length + 1 : 1)
      this.#cells.push(text)
    }
  }

  endRow(): void {
    if (this.tables > 1) return
    const cells = this.#cells.slice(0, this.#cells.findLastIndex(Boolean) + 1)
    this.#length -= this.#cells.length - cells.length
    this.#cells = []
    if (cells.length === 0) return
    this.#add(this.#afterRow ? '\n' : '\n\n', cells.join(' | ').trimStart())
    this.#afterRow = true
  }

  finish(): string {
    this.tables = 0
    this.endRow()
    this.endParagraph()
    return [...this.#joined, ...this.#pieces].join('').trimStart()
  }

  #add(gap: string, block: string): void {
    // Joining as it goes keeps a file of many short lines from costing many times its size.
    if (this.#pieces.push(gap, block) < 4096) return
    this.#joined.push(this.#pieces.join(''))
    this.#pieces = []
  }

  #take(): string {
    const text = this.#open
    this.#open = ''
    this.#marker = ''
    return text
  }

  #takeLine(): string {
    return collapseSpaces(this.#take())
  }

  #count(characters: number): void {
    this.#length += characters
    if (this.#length > this.#limit) throw tooMuchText(this.#limit)
  }
}
