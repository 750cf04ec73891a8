import type { Block } from 'trawld/sdk'
import { escapeCell, escapeMarkup, fenced, tableHeader, tableRow } from 'trawld/sdk/content'
import { boundsOf, widthOf } from './geometry.ts'
import { Unwrapper } from './hyphens.ts'
import { spacesFor } from './lines.ts'
import { bullet } from './markers.ts'
import type { Line, Passage } from './model.ts'
import { leavesRoom } from './paragraphs.ts'
import { runsOf } from './sequences.ts'

/** Writes passages as Markdown, with a block for each. */
export function toMarkdown(passages: Passage[]): { text: string; blocks: Block[] } {
  const unwrapper = new Unwrapper(() => passages.flatMap(textsOf))
  const pieces: string[] = []
  const blocks: Block[] = []
  let indents: number[] = []
  for (const passage of passages) {
    let text = clean(markdownOf(passage, unwrapper))
    if (!text) continue
    const type = passage.type === 'plain' ? 'paragraph' : passage.type
    const last = blocks.at(-1)
    const isInList = type === 'item' && last?.type === 'item'
    if (passage.type === 'item') {
      indents = nested(
        isInList && last.page === passage.page ? indents : [],
        passage.lines[0] as Line,
      )
      text = '    '.repeat(indents.length - 1) + text
    }
    const gap = isInList ? '\n' : '\n\n'
    const start = last ? last.end + gap.length : 0
    pieces.push(last ? gap + text : text)
    const level = passage.type === 'heading' ? { level: passage.level } : {}
    blocks.push({ type, start, end: start + text.length, ...level, page: passage.page })
  }
  return { text: pieces.join(''), blocks }
}

/** The left edges of the lists that are open once `line` starts an item. */
function nested(indents: number[], { left, style }: Line): number[] {
  const isInside = (indent: number) =>
    left - indent > 0.8 * style.size && left - indent < 12 * style.size
  return [...indents.filter(isInside).slice(0, 3), left]
}

function textsOf(passage: Passage): string[] {
  if (passage.type === 'plain') return [passage.text]
  return passage.type === 'table' ? passage.rows.flat() : passage.lines.map(({ text }) => text)
}

function clean(text: string): string {
  return text
    .toWellFormed()
    .replace(/[\0\u00ad\ufeff\uffff]/g, '')
    .replace(/\ufffd(?: ?\ufffd)+|[\ue000-\uf8ff]{3,}/g, '\ufffd')
    .replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize('NFKC'))
    .trim()
}

function markdownOf(passage: Passage, unwrapper: Unwrapper): string {
  switch (passage.type) {
    case 'plain':
      return passage.text
    case 'table':
      return tableOf(passage.rows, unwrapper)
    case 'code':
      return codeOf(passage.lines)
    case 'heading':
      return `${'#'.repeat(passage.level ?? 1)} ${unwrapper.join(textsOf(passage))}`
    case 'item':
      return unwrapper.join(textsOf(passage)).replace(bullet, '- ')
    case 'paragraph':
      return paragraphOf(passage.lines, unwrapper)
  }
}

/** Keeps the line breaks that the author made, as in an address. */
function paragraphOf(lines: Line[], unwrapper: Unwrapper): string {
  const wrapped = runsOf(lines, (last, line, run) => {
    if (/[-‐\u00ad]/.test(last.text.slice(-1)) || line.baseline < last.baseline) return true
    if (last.isSpread && line.isSpread) return false
    const mayWrap = widthOf(last) > 12 * last.style.size || /^\p{Ll}/u.test(line.text)
    return mayWrap && !leavesRoom(run, line)
  })
  const text = wrapped.map((run) => unwrapper.join(run.map(({ text }) => text))).join('\n')
  return escapeMarkup(text)
}

function tableOf(rows: string[][], unwrapper: Unwrapper): string {
  const cellOf = (text: string) => {
    const lines = text
      .split('\n')
      .map((line) => line.replace(/^[\ue000-\uf8ff\ufffd] (?=\p{L})/u, '• '))
    return escapeCell(unwrapper.join(lines))
  }
  const [header = [], ...body] = rows.map((row) => row.map(cellOf))
  return [tableHeader(header), ...body.map(tableRow)].join('\n')
}

function codeOf(lines: Line[]): string {
  const { left } = boundsOf(lines)
  const indented = lines.map((line, at) => {
    const step = line.baseline - (lines[at - 1] ?? line).baseline
    const blankLine = step > 1.9 * line.style.size ? '\n' : ''
    return blankLine + spacesFor(line.left - left, line) + line.text
  })
  return fenced({ text: indented.join('\n') })
}
