/** A byte for each pixel as a PGM file, which Tesseract reads with no decoding. */
export function pgmOf(width: number, height: number, gray: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`P5\n${width} ${height}\n255\n`), gray])
}
