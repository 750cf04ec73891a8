const SLICE = 2 ** 18

/**
 * Replaces a global pattern for white space or single characters, with no groups. `replace` alone
 * takes some 40 bytes for each match, which is gigabytes for a large file full of them.
 */
export function replaceInSlices(text: string, pattern: RegExp, replacement: string): string {
  if (text.length <= SLICE) return text.replace(pattern, replacement)
  const slices: string[] = []
  const atCut = new RegExp(pattern.source, 'y')
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + SLICE
    // A match that spans the cut is kept whole.
    atCut.lastIndex = end - 1
    if (atCut.test(text)) end = atCut.lastIndex
    slices.push(text.slice(start, end).split(pattern).join(replacement))
  }
  return slices.join('')
}

/** Ends each line with `\n`. */
export function unifyLineEnds(text: string): string {
  return text.includes('\r') ? replaceInSlices(text, /\r\n?/g, '\n') : text
}

/** Trims text, and turns each run of white space into one space. */
export function collapseSpaces(text: string): string {
  // Lone spaces are not matched, for speed.
  return replaceInSlices(text.trim(), / \s+|[^\S ]\s*/g, ' ')
}
