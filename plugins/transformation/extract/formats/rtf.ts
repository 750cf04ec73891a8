import { decodeText } from 'trawld/sdk/content'
import { Prose } from '../prose.ts'
import { type Content, corrupt, maxDepth, type Source, tooDeep } from '../reader.ts'
import { characters, charsetLabels, codePageLabel, destinations } from './rtf-words.ts'

/** What a `{` saves and a `}` restores. */
interface Group {
  /** Where text goes: `body`, `none`, a table of fonts or styles, or a property such as `title`. */
  destination: string
  font?: number
  /** How many characters follow each `\u` for readers that lack Unicode. */
  substitutes: number
  hidden?: boolean
  inTable?: boolean
  style?: number
  outlineLevel?: number
}

export function read({ bytes, options }: Source): Content {
  const rtf = bytes.toString('latin1')
  const reader = new RtfReader(new Prose(options.maxSize))
  const token = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([\da-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)/gs
  for (let match = token.exec(rtf); match; match = token.exec(rtf)) {
    const [, word, parameter, hex, symbol, brace, text] = match
    if (word === 'bin') token.lastIndex += Math.max(0, Number(parameter ?? 0))
    else if (word || symbol) reader.control(word ?? symbol ?? '', Number(parameter ?? 1))
    else if (hex) reader.bytes(String.fromCharCode(Number.parseInt(hex, 16)))
    else if (text) reader.bytes(text)
    else if (brace === '{') reader.open()
    else if (reader.close() === 0) return reader.finish()
  }
  throw corrupt('the RTF ends before its last closing brace')
}

class RtfReader {
  readonly #prose: Prose
  readonly #outer: Group[] = []
  readonly #fontLabels = new Map<number | undefined, string | undefined>()
  readonly #styleLevels = new Map<number | undefined, number>()
  readonly #properties = new Map<string, string>()
  #group: Group = { destination: 'body', substitutes: 1 }
  #label = 'windows-1252'
  #defaultFont?: number
  /** Bytes not yet decoded: one character of a double-byte code page may span two escapes. */
  #pending = ''
  #toSkip = 0
  #isOptional = false

  constructor(prose: Prose) {
    this.#prose = prose
  }

  open(): void {
    this.#flush()
    if (this.#outer.push(this.#group) > maxDepth) throw tooDeep()
    this.#group = { ...this.#group }
  }

  /** Returns how many groups are still open. */
  close(): number {
    this.#flush()
    if (this.#outer.length === 1) this.#endParagraph()
    this.#toSkip = 0
    this.#group = this.#outer.pop() ?? this.#group
    return this.#outer.length
  }

  bytes(latin1: string): void {
    if (this.#group.destination !== 'none') this.#pending += latin1.slice(this.#toSkip)
    this.#toSkip = Math.max(0, this.#toSkip - latin1.length)
  }

  control(word: string, parameter: number): void {
    // These may be the second byte of a character.
    if (word === '\\' || word === '{' || word === '}') {
      this.bytes(word)
      return
    }
    this.#flush()
    const group = this.#group
    const isOptional = this.#isOptional
    this.#isOptional = word === '*'
    if (group.destination === 'none') return

    const destination = destinations.get(word) ?? (isOptional ? 'none' : undefined)
    const character = characters.get(word)
    if (destination) {
      // LibreOffice writes the last editor as a second `\author`.
      const isRepeat = destination === 'author' && this.#properties.has(destination)
      group.destination = isRepeat ? 'none' : destination
      if (destination === 'body') this.#write(' ')
    } else if (this.#toSkip > 0) this.#toSkip--
    else if (character) this.#write(character)
    else if (word === 'u') {
      this.#write(String.fromCharCode(parameter))
      this.#toSkip = group.substitutes
    } else {
      this.#setEncoding(word, parameter)
      this.#setLayout(word, parameter)
    }
  }

  finish(): Content {
    const text = this.#prose.finish()
    const property = (name: string) => this.#properties.get(name)?.trim()
    const fields = { author: property('author'), description: property('subject') }
    return {
      title: property('title') || this.#prose.firstHeading,
      text,
      blocks: this.#prose.blocks,
      fields,
    }
  }

  #setEncoding(word: string, parameter: number): void {
    const group = this.#group
    if (word === 'uc') group.substitutes = Math.max(0, parameter)
    else if (word === 'f') group.font = parameter
    else if (word === 'deff') this.#defaultFont = parameter
    else if (word === 'fcharset') this.#fontLabels.set(group.font, charsetLabels.get(parameter))
    else if (word === 'ansicpg') this.#label = codePageLabel(parameter)
    else if (word === 'mac') this.#label = 'macintosh'
    else if (word === 'plain') Object.assign(group, { font: undefined, hidden: false })
  }

  #setLayout(word: string, parameter: number): void {
    const group = this.#group
    if (word === 'v' || word === 'deleted') group.hidden = parameter !== 0
    else if (word === 's') group.style = parameter
    else if (word === 'outlinelevel') group.outlineLevel = parameter
    else if (word === 'intbl') group.inTable = true
    else if (word === 'pard') {
      Object.assign(group, { inTable: false, style: undefined, outlineLevel: undefined })
    } else if (group.destination !== 'body') return
    else if (/^(par|sect|page|\r|\n)$/.test(word)) this.#endParagraph()
    else if (word === 'cell') this.#prose.endCell()
    else if (word === 'row') this.#prose.endRow()
  }

  #endParagraph(): void {
    const { inTable, style, outlineLevel = this.#styleLevels.get(style) ?? 9 } = this.#group
    if (inTable) {
      this.#prose.write(' ')
      return
    }
    if (outlineLevel < 9) this.#prose.heading(outlineLevel + 1)
    this.#prose.endParagraph()
  }

  #flush(): void {
    const pending = this.#pending
    if (!pending) return
    this.#pending = ''
    const label = this.#fontLabels.get(this.#group.font ?? this.#defaultFont) ?? this.#label
    const isAscii = !/[\x80-\xff]/.test(pending)
    this.#write(isAscii ? pending : decodeText(Buffer.from(pending, 'latin1'), label))
  }

  #write(text: string): void {
    const { destination, hidden, style } = this.#group
    if (destination === 'body') {
      if (!hidden) this.#prose.write(text)
    } else if (destination === 'styles') {
      const builtIn = /^ ?(?:heading (\d)|title);/i.exec(text)
      if (builtIn) this.#styleLevels.set(style, Number(builtIn[1] ?? 1) - 1)
    } else if (/^(title|author|subject)$/.test(destination)) {
      this.#properties.set(destination, (this.#properties.get(destination) ?? '') + text)
    }
  }
}
