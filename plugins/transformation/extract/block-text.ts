import type { Block } from 'trawld/sdk'

/** Past this many blocks, neighbouring paragraphs share one: a block costs more than a short line. */
const MAX_SEPARATE_BLOCKS = 200_000

/** A text that grows by whole blocks, and their offsets. */
export class BlockText {
  readonly blocks: Block[] = []
  readonly #joined: string[] = []
  #pieces: string[] = []
  #length = 0

  /** Adds a block, whose text may come in pieces. One with no text is left out. */
  add(kind: Omit<Block, 'start' | 'end'>, pieces: Iterable<string>, gap = '\n\n'): void {
    let start: number | undefined
    for (const piece of pieces) {
      start ??= this.#begin(gap)
      this.#push(piece)
    }
    if (start === undefined) return
    const last = this.blocks.length >= MAX_SEPARATE_BLOCKS ? this.blocks.at(-1) : undefined
    if (last?.type === 'paragraph' && kind.type === 'paragraph') last.end = this.#length
    else this.blocks.push({ ...kind, start, end: this.#length })
  }

  /** Adds a text that has blocks of its own, which take from `place` what they do not say. */
  addAll(text: string, blocks: Block[], place: Partial<Block>): void {
    const shift = this.#begin('\n\n')
    this.#push(text)
    for (const block of blocks) {
      const given = Object.entries(block).filter(([, value]) => value !== undefined)
      const start = block.start + shift
      const end = Math.min(block.end + shift, this.#length)
      if (start >= end) continue
      this.blocks.push({ ...place, ...Object.fromEntries(given), type: block.type, start, end })
    }
  }

  toString(): string {
    return [...this.#joined, ...this.#pieces].join('')
  }

  #begin(gap: string): number {
    if (this.#length > 0) this.#push(gap)
    return this.#length
  }

  #push(piece: string): void {
    this.#length += piece.length
    // Joining as it goes keeps a file of many short lines from costing many times its size.
    if (this.#pieces.push(piece) < 4096) return
    this.#joined.push(this.#pieces.join(''))
    this.#pieces = []
  }
}
