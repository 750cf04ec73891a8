import { heightOf } from './geometry.ts'
import { linesOf } from './lines.ts'
import { endsSentence } from './markers.ts'
import type { Line, Page, PageContent, Word } from './model.ts'
import { takeRuledTables } from './ruled-tables.ts'

/** Makes lines and ruled tables of a page's words. Nothing if they are not set in lines across. */
export function layOut(content: PageContent): Page | undefined {
  const places = new Map(content.words.map((word, at) => [word, at]))
  const orderOf = (word: Word) => places.get(word) ?? 0
  const { tables, rest } = takeRuledTables(content, orderOf)
  const lines = linesOf(rest, orderOf)
  if (2 * lines.filter(isVertical).length > lines.length) return undefined
  return { height: content.height, lines, tables }
}

function isVertical(line: Line): boolean {
  if (line.style.turned || !/^[\u3000-\u9fff]/.test(line.text)) return false
  return line.text.length === 1 || heightOf(line) > 1.8 * line.style.size
}

/** A page of text with no positions. A short line that ends a sentence ends a paragraph. */
export function plainPage(text: string): Page {
  // PDFium puts U+FFFE or U+0002 where a hyphen broke a word across lines.
  const lines = text
    .replaceAll('\uFFFE', '')
    .replaceAll('\x02', '')
    .split(/\r\n?|\n/)
  const widths = lines.map((line) => line.length).sort((a, b) => a - b)
  const short = 0.85 * (widths[Math.floor(widths.length * 0.75)] ?? 0)
  const paragraphs = lines
    .map((line) => line.trimEnd())
    .map((line) => (line.length < short && endsSentence(line) ? `${line}\n` : line))
    .join('\n')
    .split(/\n{2,}/)
  return { height: 0, lines: [], tables: [], paragraphs }
}

/** How many characters a page has. */
export function lengthOf({ lines, tables, paragraphs = [] }: Page): number {
  const texts = [...lines.map(({ text }) => text), ...tables.flatMap(({ rows }) => rows.flat())]
  return texts.concat(paragraphs).reduce((sum, text) => sum + text.length, 0)
}
