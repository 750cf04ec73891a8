import { bullet } from './markers.ts'
import type { Bookmark, Line, Passage, Style } from './model.ts'

type Text = Extract<Passage, { lines: Line[] }>

const maxLines = 4
const maxLength = 200
const maxLevel = 6
const caption = /^(?:fig(?:ure|\.)|table|tab\.|listing|example|abbildung|tabelle|tableau) ?[\dIVX]/i
const sectionNumber = /^(?:\d{1,2}|[A-Z])((?:\.\d{1,2})+)\.? /

const textOf = ({ lines }: Text) => lines.map(({ text }) => text).join(' ')
const styleOf = ({ lines }: Text) => (lines[0] as Line).style
/** Larger type ranks higher, and bold above plain type of its size. */
const rankOf = ({ size, bold }: Style) => 2 * Math.round(size) + Number(bold)

/** An outline often leaves out a heading's number. */
function keyOf(page: number, title: string): string {
  const bare = title.replace(/^\s*(?:\p{L}+ (?=\d))?(?:[A-Z](?=\.))?[\d.]+\s/u, '')
  return `${page} ${bare
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')}`
}

/** Marks the headings: those that tags or the outline name, and those that stand out from `body`. */
export function markHeadings(passages: Passage[], outline: Bookmark[], body: Style): void {
  const bookmarks = new Map(outline.map(({ page, title, level }) => [keyOf(page, title), level]))
  const short = passages.filter((passage): passage is Text => {
    return (
      'lines' in passage && passage.lines.length <= maxLines && textOf(passage).length <= maxLength
    )
  })
  // The most prominent comes first, in case a page has a bookmark's words twice.
  short.sort((a, b) => rankOf(styleOf(b)) - rankOf(styleOf(a)))
  const headings: Text[] = []
  for (const passage of short) {
    const key = outline.length > 0 ? keyOf(passage.page, textOf(passage)) : ''
    passage.level = styleOf(passage).level ?? bookmarks.get(key)
    bookmarks.delete(key)
    if (passage.level || standsOut(passage, body)) headings.push(passage)
  }
  setLevels(headings)
  for (const heading of headings) heading.type = 'heading'
}

function standsOut(passage: Text, body: Style): boolean {
  const text = textOf(passage)
  const { size, bold, turned } = styleOf(passage)
  if (turned || passage.type === 'code' || !/\p{L}{2}/u.test(text)) return false
  if (bullet.test(text) || caption.test(text) || /[,;]$/.test(text)) return false
  const isSentence = /[.。]$/.test(text)
  if (size > 1.14 * body.size) return !isSentence || (bold && passage.lines.length === 1)
  if (isSentence || passage.lines.length > 2 || size < 0.94 * body.size) return false
  if (/^\p{Ll}/u.test(text)) return false
  if (bold && !body.bold) return true
  const isNumbered = sectionNumber.test(text) || /^(?:[IVX]+|\d{1,2})\.? [\p{Lu} ]{4,}$/u.test(text)
  return isNumbered && passage.lines.length === 1 && text.length < 60 && !/[\d:]$/.test(text)
}

/** Gives each style the level that the file gives it elsewhere, or one below the next larger style. */
function setLevels(byRank: Text[]): void {
  const levels = new Map<number, number>()
  for (const heading of byRank) {
    const rank = rankOf(styleOf(heading))
    if (heading.level && !levels.has(rank)) levels.set(rank, heading.level)
  }
  // A cover has many sizes of type, which would push the headings of the text down.
  const isInText = (heading: Text) => heading.page > 1
  const textRanks = new Set(byRank.filter(isInText).map((heading) => rankOf(styleOf(heading))))
  let level = 0
  for (const heading of byRank) {
    const rank = rankOf(styleOf(heading))
    const isCoverOnly = level > 0 && textRanks.size > 2 && !textRanks.has(rank)
    const own = levels.get(rank) ?? level + 1
    levels.set(rank, own)
    if (!isCoverOnly) level = own
    const depth = sectionNumber.exec(textOf(heading))?.[1]?.split('.').length ?? 0
    heading.level ??= Math.min(maxLevel, Math.max(own, depth))
  }
}
