import type { SearchHit } from 'trawld/sdk'
import { BREAK } from './words.ts'

/** Control characters, which indexed text never has. */
export const MATCH_START = '\x02'
export const MATCH_END = '\x03'

const SNIPPET_LENGTH = 200
const LEAD_LENGTH = 60
/** How far an edge may move to avoid cutting a word. */
const MAX_WORD_LENGTH = 20

type Span = [start: number, end: number]

/** Picks the stretch of a marked text that has the most different matches. */
export function toSnippet(marked: string): Pick<SearchHit, 'snippet' | 'highlights'> {
  const { text, spans } = unmark(marked.replaceAll(BREAK, '').replace(/\s+/g, ' ').trim())
  const anchor = bestAnchor(text, spans)
  const start = edgeNear(text, anchor - LEAD_LENGTH)
  const end = edgeNear(text, start + SNIPPET_LENGTH)
  const lead = start > 0 ? '…' : ''
  const shift = lead.length - start
  const body = text.slice(start, end).trimEnd()
  return {
    snippet: `${lead}${body}${end < text.length ? '…' : ''}`,
    highlights: spans
      .filter(([from]) => from >= start && from < end)
      .map(([from, to]) => [from + shift, Math.min(to, start + body.length) + shift]),
  }
}

function unmark(marked: string): { text: string; spans: Span[] } {
  const [before = '', ...pieces] = marked.split(MATCH_START)
  const spans: Span[] = []
  let text = before
  for (const piece of pieces) {
    spans.push([text.length, text.length + piece.indexOf(MATCH_END)])
    text += piece.replace(MATCH_END, '')
  }
  return { text, spans }
}

function bestAnchor(text: string, spans: Span[]): number {
  const words = spans.map((span) => text.slice(...span).toLowerCase())
  let best = { anchor: 0, variety: 0 }
  let next = 0
  for (const [index, [anchor]] of spans.entries()) {
    const reach = anchor + SNIPPET_LENGTH - LEAD_LENGTH
    while ((spans[next]?.[0] ?? reach) < reach) next++
    const variety = new Set(words.slice(index, next)).size
    if (variety > best.variety) best = { anchor, variety }
  }
  return best.anchor
}

/** The start of the next word, or else the nearest place that is not inside a character. */
export function edgeNear(text: string, position: number): number {
  if (position <= 0) return 0
  if (position >= text.length) return text.length
  const space = text.slice(position, position + MAX_WORD_LENGTH).indexOf(' ')
  if (space >= 0) return position + space + 1
  return /[\udc00-\udfff]/.test(text.charAt(position)) ? position + 1 : position
}
