import { exponent, replaceInSlices } from 'trawld/sdk/content'

/** A paragraph that is being written. */
export class Paragraph {
  /** Set for a heading. */
  level?: number
  /** Set for an entry of a list: how many lists lie around its own. */
  depth?: number
  /** Its automatic number, such as `2.1` or `(a)`. */
  label = ''
  isCode = false
  #text = ''
  /** A superscript may come in several runs. */
  #raised = ''
  /** Noted apart, since reading the end of a growing string copies all of it. */
  #endsInSpace = false

  write(text: string, isRaised = false): void {
    if (isRaised) {
      this.#raised += text
      return
    }
    if (this.#raised) this.#endSuperscript()
    this.#text += text
    if (text) this.#endsInSpace = text.charCodeAt(text.length - 1) <= 32
  }

  get text(): string {
    if (this.#raised) this.#endSuperscript()
    return this.#text.includes('\0') ? replaceInSlices(this.#text, /\0/g, '') : this.#text
  }

  /** Adds the superscript to the text, after a `^` if it would run into the word before it. */
  #endSuperscript(): void {
    const followsWord = this.#text !== '' && !this.#endsInSpace
    this.#text += followsWord && exponent.test(this.#raised) ? `^${this.#raised}` : this.#raised
    this.#endsInSpace = /\s/.test(this.#raised.slice(-1))
    this.#raised = ''
  }
}
