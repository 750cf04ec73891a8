import { withAsidesApart } from './asides.ts'
import { markHeadings, withChapterLabelsJoined } from './headings.ts'
import { runningLines } from './margins.ts'
import type { Bookmark, Line, Page, Passage, Style } from './model.ts'
import { passagesOf, resumes } from './paragraphs.ts'
import { inReadingOrder } from './reading-order.ts'
import { commonest, lengthOf } from './sequences.ts'
import { withTablesOfContents } from './table-of-contents.ts'
import { withUnruledTables } from './unruled-tables.ts'

const MAX_HEADER_LENGTH = 1000

/** Finds a document's structure. What is a heading or a running header shows only across pages. */
export function structureOf(pages: Page[], outline: Bookmark[]): Passage[] {
  const body = bodyStyleOf(pages.flatMap(styledTextOf))
  const running = runningLines(pages, body.size)

  function ownPassages({ lines, tables, paragraphs }: Page, page: number): Passage[] {
    if (paragraphs) return plain(paragraphs, page)
    const content = lines.filter((line) => !running.has(line))
    const rows = withTablesOfContents(withAsidesApart(inReadingOrder(content, tables)))
    return passagesOf(withUnruledTables(rows, !body.monospaced), page, body)
  }

  const passages = pages.flatMap((page, at) =>
    ownPassages(page, at + 1).concat(plain(page.comments ?? [], at + 1)),
  )
  markHeadings(passages, outline, body)
  repeatTableHeaders(passages)
  return joinedAcrossPages(withChapterLabelsJoined(passages))
}

const plain = (texts: string[], page: number) =>
  texts.map((text): Passage => ({ type: 'plain', text, page }))

/** Gives a table's header to the part of it that runs on to the next page. */
function repeatTableHeaders(passages: Passage[]): void {
  for (const [at, table] of passages.entries()) {
    const before = passages[at - 1]
    if (table.type !== 'table' || before?.type !== 'table') continue
    const header = before.rows[0] as string[]
    const runsOn = before.page === table.page - 1 && header.length === table.rows[0]?.length
    if (!runsOn || !before.hasHeader || table.hasHeader) continue
    if (lengthOf(header) > MAX_HEADER_LENGTH) continue
    table.rows = [header, ...table.rows]
    table.hasHeader = true
  }
}

type StyledText = Pick<Line, 'text' | 'style'>

function styledTextOf({ lines, tables }: Page): StyledText[] {
  const cells = tables.flatMap(({ rows, style }) => (style ? { text: rows.join(), style } : []))
  return [...lines, ...cells]
}

function bodyStyleOf(lines: StyledText[]): Style {
  // A manual may have more code than text. Only a typescript has next to nothing else.
  const proportional = lines.filter(({ style }) => !style.monospaced)
  const monospaced = proportional.length < 0.1 * lines.length
  const text = monospaced ? lines : proportional
  const size = commonest(text, ({ style }) => Math.round(2 * style.size) / 2) || 10
  const bold = commonest(text, ({ style }) => style.bold) ?? false
  const inOneFont = text.filter(({ style }) => style.font)
  const font = commonest(inOneFont, ({ style }) => style.font) ?? ''
  return { size, font, bold, monospaced, turned: false, artifact: false }
}

/** Mends the sentences that a page break cut, even with footnotes or comments between their halves. */
function joinedAcrossPages(passages: Passage[]): Passage[] {
  const joined: Passage[] = []
  for (const [at, passage] of passages.entries()) {
    const startsPage = passages[at - 1]?.page === passage.page - 1
    if (startsPage && passage.type === 'paragraph') {
      const first = passage.lines[0] as Line
      const isNote = (other: Passage) =>
        other.type === 'plain' ||
        ('lines' in other && (other.lines[0] as Line).style.size < 0.93 * first.style.size)
      const open = joined.slice(-20).findLast((other) => !isNote(other))
      const isText = open?.type === 'paragraph' || open?.type === 'item'
      // A paragraph is cited by its first page, so it takes in no more than the next.
      if (isText && open.page === passage.page - 1 && resumes(open.lines.at(-1) as Line, first)) {
        open.lines = open.lines.concat(passage.lines)
        continue
      }
    }
    joined.push(passage)
  }
  return joined
}
