import { heightOf } from './geometry.ts'
import { linesOf } from './lines.ts'
import { endsSentence } from './markers.ts'
import type { Line, Page, PageContent } from './model.ts'
import { takeRuledTables } from './ruled-tables.ts'

/** Makes lines and ruled tables of a page's words. Nothing if they are not set in lines across. */
export function layOut(content: PageContent): Page | undefined {
  const { tables, rest } = takeRuledTables(content)
  const lines = linesOf(rest)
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

/** A page's own text, in no order. */
export function textsOn({ lines, tables, paragraphs = [] }: Page): string[] {
  const cells = tables.flatMap(({ rows }) => rows.flat())
  return lines.map(({ text }) => text).concat(cells, paragraphs)
}
