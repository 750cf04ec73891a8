import { replaceInSlices } from 'trawld/sdk/content'

/** Raised text that reads well on the line: the end of an ordinal, or a mark such as ™. */
const needsNoCaret = /^(?:st|nd|rd|th|er|re|e|ème|[^\p{L}\p{N}]*|[ºª])$/u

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

  write(text: string, isRaised = false): void {
    if (isRaised) {
      this.#raised += text
      return
    }
    if (this.#raised) this.#lower()
    this.#text += text
  }

  get text(): string {
    if (this.#raised) this.#lower()
    return this.#text.includes('\0') ? replaceInSlices(this.#text, /\0/g, '') : this.#text
  }

  #lower(): void {
    const raised = this.#raised
    const word = raised.trim()
    this.#raised = ''
    if (needsNoCaret.test(word)) this.#text += raised
    else this.#text += raised.replace(word, () => (/\s/.test(word) ? `^(${word})` : `^${word}`))
  }
}
