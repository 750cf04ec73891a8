const SPACE = 0x20
const shared: Buffer = Buffer.allocUnsafeSlow(256_000)

/** The length in bytes of the white space character at this place in UTF-8, or 0. */
function spaceAt(bytes: Uint8Array, at: number): number {
  const byte = bytes[at] as number
  if (byte < 0xc2) return byte <= SPACE ? 1 : 0
  if (byte === 0xc2) return bytes[at + 1] === 0xa0 ? 2 : 0
  if (bytes[at + 1] !== 0x80) return 0
  // U+2000 to U+200A, and U+3000.
  const last = bytes[at + 2] as number
  return (byte === 0xe2 && last <= 0x8a) || (byte === 0xe3 && last === 0x80) ? 3 : 0
}

/** Where the white space at `start` ends. */
export function skipSpaces(bytes: Uint8Array, start: number, end: number): number {
  let at = start
  while (at < end) {
    const length = spaceAt(bytes, at)
    if (length === 0) break
    at += length
  }
  return at
}

/** How many more bytes than UTF-16 units a byte of UTF-8 makes for. */
const surplusOf = (byte: number) => (byte < 0xc0 ? 1 : byte >= 0xf0 ? -1 : 0)

/** All of a page's text. It is gathered as UTF-8 and decoded once, not joined from thousands of strings. */
export class PageText {
  /** Pages share this buffer, so it holds a page's text only until the next is read. */
  bytes = shared
  size = 0
  private surplus = 0

  /** Its length once it is decoded. */
  get length(): number {
    return this.size - this.surplus
  }

  addCharacter(code: number): void {
    this.reserve(1)
    this.bytes[this.size++] = code
  }

  addVerbatim(from: Uint8Array, start: number, end: number): void {
    this.reserve(end - start)
    for (let at = start; at < end; at++) {
      const byte = from[at] as number
      if (byte >= 0x80) this.surplus += surplusOf(byte)
      this.bytes[this.size++] = byte
    }
  }

  /** Adds text with one space for each run of white space. Says whether it left one off the end. */
  addCollapsed(from: Uint8Array, start: number, end: number): boolean {
    this.reserve(end - start)
    const { bytes } = this
    let { size } = this
    let wasSpace = 0
    for (let at = start; at < end; at++) {
      let byte = from[at] as number
      if (byte >= 0x80) {
        const length = spaceAt(from, at)
        if (length > 0) byte = SPACE
        else this.surplus += surplusOf(byte)
        at += Math.max(length - 1, 0)
      }
      // No branch, since the processor would guess wrong at the end of every word.
      const isSpace = (byte - SPACE - 1) >>> 31
      bytes[size] = byte + isSpace * (SPACE - byte)
      size += 1 - (isSpace & wasSpace)
      wasSpace = isSpace
    }
    this.size = size - wasSpace
    return wasSpace === 1
  }

  toString(): string {
    return this.bytes.toString('utf8', 0, this.size)
  }

  private reserve(more: number): void {
    if (this.size + more <= this.bytes.length) return
    const larger = Buffer.allocUnsafe(2 * (this.size + more))
    this.bytes.copy(larger, 0, 0, this.size)
    this.bytes = larger
  }
}
