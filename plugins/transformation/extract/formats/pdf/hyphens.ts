/** Words that nearly always keep a hyphen after them, or before them. */
const prefixes =
  /^(?:self|well|non|half|cross|ill|third|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)$/
const suffixes =
  /^(?:based|specific|related|oriented|driven|free|term|known|friendly|level|scale|owned|aware|only|party|to|of)$/
/** These keep it before a long word: "high-dimensional", but "high-est". */
const adjectives = /^(?:high|low|long|short|large|small|open|full|real|fine)$/
/** Scripts that put no spaces between words. */
const unspaced = /[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]/
const MAX_WORD_LENGTH = 60

/** Joins wrapped lines. The rest of the document shows whether a hyphen is part of its word. */
export class Unwrapper {
  readonly #text: () => string[]
  #words: Set<string> | undefined

  /** `text` gives every line of the document, and is called only if a word is broken. */
  constructor(text: () => string[]) {
    this.#text = text
  }

  join(lines: string[]): string {
    const pieces = lines.map((line, at) => {
      const next = lines[at + 1]
      return next === undefined ? line : this.#withEnding(line, next)
    })
    return pieces.join('')
  }

  #withEnding(line: string, next: string): string {
    if (line.endsWith('\u00ad')) return line.slice(0, -1)
    if (unspaced.test(line.slice(-1)) && unspaced.test(next.slice(0, 1))) return line
    if (!/\S[-‐]$/.test(line.slice(-2))) return `${line} `
    const before = /[\p{L}\p{N}-]*$/u.exec(line.slice(-MAX_WORD_LENGTH, -1))?.[0] ?? ''
    const after = /^[\p{L}-]*/u.exec(next.slice(0, MAX_WORD_LENGTH))?.[0] ?? ''
    // As in "pre- and post-war".
    if (/^(?:and|or|und|oder)$/.test(after) && !this.#has(before + after)) return `${line} `
    return this.#isRealHyphen(before, after) ? line : line.slice(0, -1)
  }

  #isRealHyphen(before: string, after: string): boolean {
    if (!/\p{L}$/u.test(before) || !after) return true
    if (this.#has(`${before}-${after}`)) return true
    if (this.#has(before + after)) return false
    // No typesetter breaks a word after its first letter.
    if (before.length === 1) return true
    if (/^\p{Lu}/u.test(after) !== /\p{Lu}$/u.test(before)) return true
    if (before.includes('-') || after.includes('-')) return true
    if (prefixes.test(before.toLowerCase()) || (before.length > 3 && suffixes.test(after)))
      return true
    if (adjectives.test(before) && after.length > 4 && !after.startsWith('light')) return true
    return [before, after].every((half) => half.length > 3 && this.#has(half))
  }

  #has(word: string): boolean {
    this.#words ??= wholeWordsOf(this.#text())
    return this.#words.has(word.toLowerCase())
  }
}

/** Leaves out both halves of every broken word. */
function wholeWordsOf(lines: string[]): Set<string> {
  const whole = new Set<string>()
  let afterBreak = false
  for (const line of lines) {
    const words: string[] = line.toLowerCase().match(/[a-z\u00c0-\u1fff-]+/g) ?? []
    if (afterBreak) words.shift()
    afterBreak = /[-‐]/.test(line.slice(-1))
    if (afterBreak) words.pop()
    for (const word of words) whole.add(word)
  }
  return whole
}
