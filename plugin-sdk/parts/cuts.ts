import { crc32 } from 'node:zlib'
import type { Limits } from './limits.ts'
import type { Piece } from './pieces.ts'

/** Only this much of a piece's end is hashed, so that most edits within it move no cut. */
const HASHED_LENGTH = 32

/**
 * Groups a section's pieces into runs that each fit in a part. A run that is too long is cut where
 * the rank is best, and among equals by a hash of the text. Cuts by position would be more even,
 * but then one inserted paragraph would move all the later ones.
 */
export function runsOf(pieces: Piece[], { size, overlap, measure }: Limits): Piece[][] {
  const before = [0]
  for (const piece of pieces)
    before.push((before.at(-1) as number) + measure(piece.gap) + piece.size)
  const between = (first: number, end: number) =>
    (before[end] as number) - (before[first] as number)
  const hashes = pieces.map(({ text }) => crc32(text.slice(-HASHED_LENGTH)))

  function sizeOf(first: number, end: number): number {
    const { gap, reopen } = pieces[first] as Piece
    return between(first, end) - measure(gap) + measure(reopen) + measure(pieces[end]?.close ?? '')
  }

  /** What makes a cut better than another, most important first. */
  function meritsOf(cut: number, first: number, end: number): number[] {
    const shorter = Math.min(between(first, cut), between(cut, end))
    const { rank } = pieces[cut] as Piece
    const followsHeading = pieces[cut - 1]?.block.type === 'heading'
    return [
      Number(!followsHeading),
      Number(shorter >= size / 4),
      rank,
      hashes[cut - 1] as number,
      shorter,
    ]
  }

  function bestCut(first: number, end: number): number {
    let best = first + 1
    let bestMerits = meritsOf(best, first, end)
    for (let cut = best + 1; cut < end; cut++) {
      const merits = meritsOf(cut, first, end)
      const at = merits.findIndex((merit, index) => merit !== bestMerits[index])
      if ((merits[at] ?? 0) > (bestMerits[at] ?? 0)) [best, bestMerits] = [cut, merits]
    }
    return best
  }

  const runs: Piece[][] = []
  const ends = [pieces.length]
  for (let first = 0; ends.length > 0; ) {
    const end = ends.at(-1) as number
    const room = first === 0 ? size : size - overlap
    if (end - first > 1 && sizeOf(first, end) > room) {
      ends.push(bestCut(first, end))
    } else {
      runs.push(pieces.slice(first, end))
      first = ends.pop() as number
    }
  }
  return runs
}
