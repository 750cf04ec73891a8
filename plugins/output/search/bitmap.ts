/** A set of a segment's passages, at one bit each. It is signed, as the results of `&` and `|` are. */
export type Bitmap = Int32Array

export const emptyBitmap = (size: number): Bitmap => new Int32Array((size + 31) >>> 5)

export function setBit(bitmap: Bitmap, passage: number): void {
  bitmap[passage >>> 5] = (bitmap[passage >>> 5] as number) | (1 << passage)
}

export const hasBit = (bitmap: Bitmap, passage: number) =>
  ((bitmap[passage >>> 5] as number) & (1 << passage)) !== 0

/** The passage of the lowest bit in the word at this place. */
export const lowestIn = (word: number, place: number) => place * 32 + 31 - Math.clz32(word & -word)

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555)
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
}

export function countInBoth(one: Bitmap, other: Bitmap): number {
  let count = 0
  for (let at = 0; at < one.length; at++) {
    count += bitCount((one[at] as number) & (other[at] as number))
  }
  return count
}

/** Takes from `bitmap` what `other` lacks. */
export function intersect(bitmap: Bitmap, other: Bitmap): void {
  for (let at = 0; at < bitmap.length; at++) {
    bitmap[at] = (bitmap[at] as number) & (other[at] as number)
  }
}

/** Adds `other` to `bitmap`. */
export function unite(bitmap: Bitmap, other: Bitmap): void {
  for (let at = 0; at < bitmap.length; at++) {
    bitmap[at] = (bitmap[at] as number) | (other[at] as number)
  }
}

export function passagesIn(bitmap: Bitmap): number[] {
  const passages: number[] = []
  for (let place = 0; place < bitmap.length; place++) {
    for (let word = bitmap[place] as number; word !== 0; word &= word - 1) {
      passages.push(lowestIn(word, place))
    }
  }
  return passages
}
