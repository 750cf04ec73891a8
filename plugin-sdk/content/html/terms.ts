// A page has thousands of class names. Splitting them into strings would take longer than parsing
// it, so each word is known by a hash.

const MAX_LENGTH = 200
const HYPHEN = 0x2d
const LOWER_CASE_BIT = 0x20
const WORD_SEED = 1
const NAME_SEED = 2

/** Thirty bits, which V8 keeps as small integers. */
export const mix = (hash: number, code: number) => (Math.imul(hash ^ code, 0x2c1b3c6d) >>> 2) | 0

/** The hash of a tag's or an attribute's name. */
export function hashOfName(name: string): number {
  return Buffer.from(name).reduce((hash, byte) => mix(hash, byte | LOWER_CASE_BIT), 0)
}

const SMALL = 1
const CAPITAL = 2
const sorts = Uint8Array.from({ length: 256 }, (_, code) => {
  if (code >= 0x41 && code <= 0x5a) return CAPITAL
  return (code >= 0x61 && code <= 0x7a) || code >= 0x80 || code === 0x24 ? SMALL : 0
})

/** A list of hashes, which is meant to be filled again and again. */
export class Terms {
  readonly hashes = new Int32Array(4 * MAX_LENGTH)
  count = 0

  clear(): this {
    this.count = 0
    return this
  }

  /** Adds each word, in lower case. `postTitle` and `post-title` both have two. */
  addWords(bytes: Uint8Array, start: number, end: number, seed = WORD_SEED): this {
    const { hashes } = this
    const stop = Math.min(end, start + MAX_LENGTH)
    for (let at = start; at < stop; ) {
      let hash = seed
      for (; at < stop && sorts[bytes[at] as number] === CAPITAL; at++) {
        hash = mix(hash, (bytes[at] as number) | LOWER_CASE_BIT)
      }
      for (; at < stop && sorts[bytes[at] as number] === SMALL; at++) {
        hash = mix(hash, bytes[at] as number)
      }
      if (hash === seed) at++
      else hashes[this.count++] = hash
    }
    return this
  }

  /** Adds each name in a class attribute. Of `box--note`, only the modifier counts. */
  addNames(bytes: Uint8Array, start: number, end: number): this {
    const stop = Math.min(end, start + MAX_LENGTH)
    for (let at = start; at < stop; at++) {
      let hash = NAME_SEED
      for (; at < stop && (bytes[at] as number) > 0x20; at++) {
        const isModifier = bytes[at] === HYPHEN && bytes[at - 1] === HYPHEN
        hash = isModifier ? NAME_SEED : mix(hash, bytes[at] as number)
      }
      this.hashes[this.count++] = hash
    }
    return this
  }

  toArray(): number[] {
    return [...this.hashes.subarray(0, this.count)]
  }
}

/** Numbers by the hashes of terms. It is several times as fast as a `Map`. */
export class TermTable {
  private readonly keys: Int32Array
  private readonly values: Float32Array
  private readonly mask: number

  constructor(readonly entries: [term: number, value: number][]) {
    this.mask = 2 ** Math.ceil(Math.log2(4 * entries.length + 1)) - 1
    this.keys = new Int32Array(this.mask + 1).fill(-1)
    this.values = new Float32Array(this.mask + 1)
    for (const [term, value] of entries) {
      const slot = this.slotOf(term)
      this.keys[slot] = term
      this.values[slot] = value
    }
  }

  /** A term's number, or 0. */
  get(term: number): number {
    return this.values[this.slotOf(term)] as number
  }

  private slotOf(term: number): number {
    const { keys, mask } = this
    let slot = (term >> 10) & mask
    while (keys[slot] !== term && keys[slot] !== -1) slot = (slot + 1) & mask
    return slot
  }
}
