import type { Prose } from '../prose.ts'
import { type Content, MAX_DEPTH, tooDeep } from '../reader.ts'
import { textOfField } from './field-codes.ts'
import { Fonts } from './rtf-fonts.ts'
import { Equation } from './rtf-math.ts'
import { Rows } from './rtf-tables.ts'
import { characters, destinations, formats, type Group, paragraphEnds } from './rtf-words.ts'
import { builtInStyle, type Style } from './word-styles.ts'

/** Takes the tokens of an RTF file, and writes its text. */
export class RtfReader {
  /** The data of each embedded object, in pieces. */
  readonly objects: Buffer[][] = []
  readonly #prose: Prose
  readonly #outer: Group[] = []
  readonly #fonts = new Fonts()
  readonly #rows: Rows
  readonly #styles = new Map<number | undefined, Style>()
  readonly #properties = new Map<string, string>()
  #group: Group = { destination: 'body', substitutes: 1 }
  /** The number or bullet of the open paragraph. */
  #label?: string
  #equation?: Equation
  /** Bytes not yet decoded: one character of a double-byte code page may span two escapes. */
  #pending = ''
  #toSkip = 0
  #fieldCode = ''
  #hasPictures = false
  /** Whether nothing has come since the last `{`. Only there does `\*` mark a group as optional. */
  #isAtStart = false
  #isOptional = false

  constructor(prose: Prose) {
    this.#prose = prose
    this.#rows = new Rows(prose)
  }

  open(): void {
    this.#flush()
    if (this.#outer.push(this.#group) > MAX_DEPTH) throw tooDeep()
    this.#group = { ...this.#group }
    this.#isAtStart = true
  }

  /** Returns how many groups are still open. */
  close(): number {
    this.#flush()
    if (this.#outer.length === 1) this.#endParagraph()
    const tex = this.#equation?.close(this.#outer.length)
    this.#toSkip = 0
    this.#isAtStart = false
    this.#group = this.#outer.pop() ?? this.#group
    if (this.#fieldCode && this.#group.destination === 'body') {
      this.#write(textOfField(this.#fieldCode))
      this.#fieldCode = ''
    }
    if (tex !== undefined) {
      this.#equation = undefined
      this.#write(tex)
    }
    return this.#outer.length
  }

  /** Takes the data after a `\bin`. */
  binary(data: Buffer): void {
    this.#flush()
    if (this.#group.destination === 'object') this.objects.at(-1)?.push(data)
  }

  bytes(latin1: string): void {
    this.#isAtStart &&= latin1.trim() === ''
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
    this.#isOptional = word === '*' && this.#isAtStart
    this.#isAtStart = false
    this.#hasPictures ||= word === 'pict'
    if (word === 'upr' || word === 'ud') {
      this.#chooseUnicodeForm(word)
      return
    }
    if (group.destination === 'none') return
    const destination = destinations.get(word) ?? (isOptional ? 'none' : undefined)
    const character = characters.get(word)
    if (destination) {
      // LibreOffice writes the last editor as a second `\author`.
      const isRepeat = destination === 'author' && this.#properties.has(destination)
      group.destination = isRepeat ? 'none' : destination
      if (destination === 'body') this.#write(' ')
      else if (destination === 'label') this.#label = ''
      else if (destination === 'object') this.objects.push([])
      else if (word === 'moMath') this.#equation ??= new Equation(this.#outer.length)
    } else if (this.#toSkip > 0) this.#toSkip--
    else if (character) this.#write(character)
    else if (word === 'u') {
      this.#write(this.#fonts.character(parameter, group.font))
      this.#toSkip = group.substitutes
    } else this.#setFormat(word, parameter)
  }

  finish(): Content {
    const text = this.#prose.finish()
    const property = (name: string) => this.#properties.get(name)?.trim()
    const fields = { author: property('author'), description: property('subject') }
    return {
      title: property('title') || this.#prose.firstHeading,
      text,
      blocks: this.#prose.blocks,
      hasPictures: this.#hasPictures,
      fields,
    }
  }

  /** An `\upr` holds text twice: with `?` for what the code page lacks, and then whole in a `\ud`. */
  #chooseUnicodeForm(word: 'upr' | 'ud'): void {
    const group = this.#group
    if (word === 'upr') {
      group.unicodeDestination = group.destination
      group.destination = 'none'
    } else {
      group.destination = group.unicodeDestination ?? group.destination
    }
  }

  #setFormat(word: string, parameter: number): void {
    const group = this.#group
    const change = formats.get(word)
    if (change) Object.assign(group, change(parameter))
    else if (group.destination === 'math') this.#equation?.control(word, this.#outer.length)
    else if (group.destination === 'body' && paragraphEnds.has(word)) this.#endParagraph()
    else {
      this.#fonts.control(word, parameter, group.font)
      if (group.destination !== 'body') return
      if (word === 'cell') this.#applyLabel()
      this.#rows.control(word, parameter)
    }
  }

  /** Writers store each label as they drew it, for readers that do not count. */
  #applyLabel(): void {
    if (this.#label === undefined) return
    const isNumber = /[\p{N}]|\p{L}[.)]|\p{L}{2}|^[A-Z]\s/u.test(this.#label)
    this.#prose.bullet(this.#group.listLevel, isNumber ? this.#label : '')
    this.#label = undefined
  }

  #endParagraph(): void {
    const prose = this.#prose
    const style = this.#styles.get(this.#group.style)
    const { inTable, outlineLevel = style?.outlineLevel ?? 9 } = this.#group
    this.#applyLabel()
    if (outlineLevel < 9) prose.heading(outlineLevel + 1)
    if (style?.isCode) prose.code()
    // RTF has no table, only paragraphs that say they are in one.
    prose.tables = inTable ? 1 : 0
    prose.endParagraph()
    prose.tables = 0
    if (!inTable) this.#rows.endTable()
  }

  #flush(): void {
    const pending = this.#pending
    if (!pending) return
    this.#pending = ''
    const { destination, font } = this.#group
    if (destination === 'fonts') this.#fonts.name(pending, font)
    else if (destination === 'object') {
      this.objects.at(-1)?.push(Buffer.from(pending.replaceAll(' ', ''), 'hex'))
    } else this.#write(destination === 'styles' ? pending : this.#fonts.decode(pending, font))
  }

  #write(text: string): void {
    const { destination, hidden, style, isRaised } = this.#group
    if (destination === 'body') {
      if (!hidden) this.#prose.write(text, isRaised)
    } else if (destination === 'label') this.#label = (this.#label ?? '') + text
    else if (destination === 'field') this.#fieldCode += text
    else if (destination === 'math') this.#equation?.write(text)
    else if (destination === 'styles' && style !== undefined) {
      this.#styles.set(style, builtInStyle(text.replace(/[,;].*/s, '').trim()))
    } else if (/^(title|author|subject)$/.test(destination)) {
      this.#properties.set(destination, (this.#properties.get(destination) ?? '') + text)
    }
  }
}
