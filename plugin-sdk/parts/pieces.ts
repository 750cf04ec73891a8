import type { Block } from '../document.ts'
import type { Limits } from './limits.ts'

/** Text that no part ends within. */
export interface Piece {
  text: string
  /** The white space before it. */
  gap: string
  size: number
  /** How good a place its start is for a part to begin. Higher is better. */
  rank: number
  block: Block
  /** Where it starts in a source that has numbered lines. */
  line?: number
  /** What a part that starts here begins with, and what the one before it then ends with. */
  reopen: string
  close: string
}

const BLOCK_RANK = 10

export const SENTENCE_END = /[.!?…؟।]["'”’)\]]?\s+(?=[^\s\p{Ll}])|[。！？][」』）]?/gu
export const WORD_END = /\s+/g
const PARAGRAPH_END = /\n\s*\n/g
const LINE_END = /\n/g
/** Before a line that begins something at this depth, with the comments above it. */
const definitionAt = (indent: string) => new RegExp(`\\n[ \\t]*\\n(?=${indent}[^\\s})\\]])`, 'g')

/** Where each type of block may be cut, from best to worst. */
const PROSE_CUTS = [PARAGRAPH_END, SENTENCE_END, LINE_END, WORD_END]
const CODE_CUTS = [
  definitionAt(''),
  definitionAt('(?:\\t| {2,4})'),
  PARAGRAPH_END,
  LINE_END,
  WORD_END,
]
const TABLE_CUTS = [LINE_END, / \| /g, SENTENCE_END, WORD_END]

const TABLE_HEAD = /^.*\n[ \t|:]*-[ \t|:-]*\n/
const FENCE_HEAD = /^[ \t]*(`{3,}|~{3,}).*\n/

/** A table's header or a fence, which each of the block's parts needs to be read alone. */
function frameOf({ type, line }: Block, text: string, { size, measure, longest }: Limits) {
  const head = type === 'table' ? TABLE_HEAD : type === 'code' && !line ? FENCE_HEAD : undefined
  const [reopen = '', fence] = head?.exec(text) ?? []
  const close = fence ? `\n${fence}` : ''
  const isTooLarge = reopen.length > longest || measure(reopen + close) > size / 2
  if (isTooLarge) return { reopen: '', close: '', body: text, tail: '' }
  const body = text.slice(reopen.length)
  const lastLine = body.slice(Math.max(body.lastIndexOf('\n'), 0))
  const isClosed = fence && lastLine.trim().startsWith(fence) && lastLine.length < body.length
  return { reopen, close, body: isClosed ? body.slice(0, -lastLine.length) : body, tail: close }
}

function* stretchesOf(text: string, cut: RegExp): Generator<string> {
  let start = 0
  for (const { index, 0: match } of text.matchAll(cut)) {
    yield text.slice(start, index + match.length)
    start = index + match.length
  }
  yield text.slice(start)
}

/** Two halves of a word, without breaking a character. */
function halvesOf(text: string): string[] {
  let middle = text.length >> 1
  if ((text.codePointAt(middle - 1) ?? 0) > 0xffff) middle += middle > 1 ? -1 : 1
  return [text.slice(0, middle), text.slice(middle)]
}

/** A block as pieces that each fit in a part. Only what is too long is cut. */
export function piecesOf(block: Block, text: string, gap: string, limits: Limits): Piece[] {
  const { measure, longest } = limits
  const sizeOf = (own: string) => (own.length > longest ? Number.POSITIVE_INFINITY : measure(own))
  const size = sizeOf(text)
  let { line } = block
  if (size <= limits.size) {
    return [{ text, gap, size, rank: BLOCK_RANK, block, line, reopen: '', close: '' }]
  }

  const { reopen, close, body, tail } = frameOf(block, text, limits)
  const room = limits.size - measure(reopen) - measure(close)
  const cuts = block.type === 'table' ? TABLE_CUTS : block.type === 'code' ? CODE_CUTS : PROSE_CUTS
  const pieces: Piece[] = []
  let spaces = gap
  let nextRank = BLOCK_RANK

  function add(stretch: string, level: number): void {
    // Code keeps the indent of its first line.
    const indent = block.type === 'code' ? /^\s*\n/ : /^\s*/
    const before = indent.exec(stretch)?.[0] ?? ''
    const own = stretch.slice(before.length).trimEnd()
    const ownSize = sizeOf(own)
    const hasTwoCharacters = [...own.slice(0, 3)].length > 1
    if (ownSize > room && hasTwoCharacters) {
      const cut = cuts[level]
      let isFirst = true
      for (const smaller of cut ? stretchesOf(stretch, cut) : halvesOf(stretch)) {
        if (!isFirst) nextRank = Math.max(nextRank, cuts.length - level)
        isFirst = false
        add(smaller, Math.min(level + 1, cuts.length))
      }
      return
    }
    spaces += before
    if (own) {
      const first = line && line + newlinesIn(before)
      pieces.push({
        text: own,
        gap: spaces,
        size: ownSize,
        rank: nextRank,
        block,
        line: first,
        reopen,
        close,
      })
      spaces = ''
      nextRank = 0
    }
    spaces += stretch.slice(before.length + own.length)
    if (line) line += newlinesIn(stretch)
  }

  add(body, 0)
  const [first, last] = [pieces[0], pieces.at(-1)]
  if (!first || !last) return []
  last.text += tail
  last.size += measure(tail)
  const head = { text: reopen + first.text, size: first.size + measure(reopen), gap }
  Object.assign(first, head, { reopen: '', close: '' })
  return pieces
}

export function newlinesIn(text: string): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++
  return count
}
