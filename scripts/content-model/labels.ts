import { wordsOf } from './corpus.ts'

/** Long runs of words are matched first, so that of two copies the one in context wins. */
const RUN_LENGTHS = [30, 12, 6, 4]

/** How much of each line is in the true text, from 0 to 1. Each true word is used once. */
export function labelLines(lines: string[][], truthText: string): number[] {
  const truth = wordsOf(truthText)
  const page = lines.flat()
  const isUsed = new Uint8Array(truth.length)
  const isMatched = new Uint8Array(page.length)
  const indexes = new Map<number, Map<string, number[]>>()

  function placesOf(at: number, length: number): number[] {
    if (!indexes.has(length)) indexes.set(length, indexRuns(truth, length))
    return indexes.get(length)?.get(page.slice(at, at + length).join(' ')) ?? []
  }
  function match(at: number, length: number, extend: boolean): void {
    if (isMatched.subarray(at, at + length).includes(1)) return
    let place = placesOf(at, length).find((it) => !isUsed.subarray(it, it + length).includes(1))
    if (place === undefined) return
    const end = extend ? page.length : at + length
    for (let word = at; word < end && page[word] === truth[place]; word++, place++) {
      if (isMatched[word] || isUsed[place]) break
      isMatched[word] = isUsed[place] = 1
    }
  }

  for (const length of RUN_LENGTHS) {
    for (let at = 0; at + length <= page.length; at++) if (!isMatched[at]) match(at, length, true)
  }
  const starts = [0]
  for (const words of lines) starts.push(starts.at(-1) + words.length)
  const shareOf = (line: number) => {
    const own = isMatched.subarray(starts[line], starts[line + 1])
    return own.reduce((sum, it) => sum + it, 0) / (own.length || 1)
  }
  // A short line could be anywhere, so it counts only near one that is content.
  for (const [line, { length }] of lines.entries()) {
    const isNear = [-3, -2, -1, 1, 2, 3].some((by) => lines[line + by] && shareOf(line + by) > 0.5)
    if (length > 0 && length < 4 && isNear) match(starts[line], length, false)
  }
  // The true text was edited here and there, and a line that is half in it was meant.
  return lines.map((_, line) => Math.min(1, Math.max(0, (shareOf(line) - 0.15) / 0.55)))
}

function indexRuns(words: string[], length: number): Map<string, number[]> {
  const places = new Map<string, number[]>()
  for (let at = 0; at + length <= words.length; at++) {
    const run = words.slice(at, at + length).join(' ')
    if (!places.get(run)?.push(at)) places.set(run, [at])
  }
  return places
}
