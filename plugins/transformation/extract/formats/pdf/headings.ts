import { bullet } from './markers.ts'
import type { Bookmark, Line, Passage, Style, TextPassage } from './model.ts'

const MAX_LINES = 4
const MAX_LENGTH = 200
const MAX_LEVEL = 6
const caption = /^(?:fig(?:ure|\.)|table|tab\.|listing|example|abbildung|tabelle|tableau) ?[\dIVX]/i
/** These label a box, and the text after the box is not under them. */
const admonition = /^(?:note|tip|hint|warning|caution|important):?$/i
const numberWord =
  '(?:twenty|thirty)?-?(?:one|two|three|four|five|six|seven|eight|nine)|ten|eleven|twelve|[a-z]+teen|twenty|thirty'
const chapterWord =
  'chapter|part|appendix|annex|kapitel|teil|anhang|chapitre|annexe|cap[ií]tulo|capitolo'
const chapterLabel = new RegExp(
  `^(?:(?:${chapterWord}) (?:\\d+|[ivx]+|[a-z]|${numberWord})|${numberWord})[.:]?$`,
  'i',
)
const sectionNumber = /^(?:\d{1,2}|[A-Z])((?:\.\d{1,2})+)\.? /

const textOf = ({ lines }: TextPassage) => lines.map(({ text }) => text).join(' ')
const styleOf = ({ lines }: TextPassage) => (lines[0] as Line).style
/** Larger type ranks higher, and bold above plain type of its size. */
const rankOf = ({ size, bold }: Style) => 2 * Math.round(size) + Number(bold)

/** An outline often leaves out a heading's number. */
function keyOf(page: number, title: string): string {
  const bare = title.replace(/^\s*(?:\p{L}+ (?=\d))?(?:[A-Z](?=\.))?[\d.]+\s/u, '')
  const folded = bare.normalize('NFKC').toLowerCase()
  return `${page} ${folded.replace(/[^\p{L}\p{N}]/gu, '')}`
}

/** Marks the headings: those that tags or the outline name, and those that stand out from `body`. */
export function markHeadings(passages: Passage[], outline: Bookmark[], body: Style): void {
  const bookmarks = new Map(outline.map(({ page, title, level }) => [keyOf(page, title), level]))
  const short = passages.filter((passage): passage is TextPassage => {
    return (
      'lines' in passage &&
      passage.lines.length <= MAX_LINES &&
      textOf(passage).length <= MAX_LENGTH
    )
  })
  // The most prominent comes first, in case a page has a bookmark's words twice.
  short.sort((a, b) => rankOf(styleOf(b)) - rankOf(styleOf(a)))
  const introducing = new Set(passages.filter((_, at) => isBodyText(passages[at + 1], body)))
  const headings: TextPassage[] = []
  for (const passage of short) {
    const key = outline.length > 0 ? keyOf(passage.page, textOf(passage)) : ''
    passage.level = styleOf(passage).level ?? bookmarks.get(key)
    bookmarks.delete(key)
    if (passage.level || standsOut(passage, body, introducing.has(passage))) headings.push(passage)
  }
  setLevels(headings)
  for (const heading of headings) heading.type = 'heading'
}

/** Makes one heading of a label such as "Chapter 2" and the title under it. */
export function withChapterLabelsJoined(passages: Passage[]): Passage[] {
  return passages.filter((label, at) => {
    const title = passages[at + 1]
    if (label.type !== 'heading' || title?.type !== 'heading' || title.page !== label.page)
      return true
    // A smaller heading after the label starts the chapter's first section.
    const isTitle = styleOf(title).size >= 0.95 * styleOf(label).size
    if (!isTitle || !chapterLabel.test(textOf(label))) return true
    title.lines = label.lines.concat(title.lines)
    title.level = Math.min(title.level ?? MAX_LEVEL, label.level ?? MAX_LEVEL)
    return false
  })
}

function isBodyText(passage: Passage | undefined, body: Style): boolean {
  if (passage?.type !== 'paragraph' || passage.lines.length < 2) return false
  return Math.abs(styleOf(passage).size - body.size) < 0.5
}

function standsOut(passage: TextPassage, body: Style, introducesText: boolean): boolean {
  const text = textOf(passage)
  const { size, font, bold, turned } = styleOf(passage)
  if (turned || passage.type === 'code' || !/\p{L}{2}/u.test(text)) return false
  if (bullet.test(text) || caption.test(text) || admonition.test(text) || /[,;]$/.test(text))
    return false
  const isSentence = /[.。]$/.test(text)
  if (size > 1.14 * body.size)
    return !isSentence || (bold && (passage.lines.length === 1 || sectionNumber.test(text)))
  if (isSentence || passage.lines.length > 2 || size < 0.94 * body.size) return false
  if (/^\p{Ll}/u.test(text) || text.length > 100) return false
  if (bold && !body.bold) return true
  if (passage.lines.length > 1 || text.length > 60 || /[\d:]$/.test(text)) return false
  // A slight difference counts only in a line that running text follows.
  const isOtherFont =
    font !== '' && font !== body.font && /^[\p{Lu}\d]/u.test(text) && !text.includes('=')
  if (introducesText && (isOtherFont || size > 1.06 * body.size)) return true
  return sectionNumber.test(text) || /^(?:[IVX]+|\d{1,2})\.? [\p{Lu} ]{4,}$/u.test(text)
}

/** Gives each style the level that the file gives it elsewhere, or one below the next larger style. */
function setLevels(byRank: TextPassage[]): void {
  const levels = new Map<number, number>()
  for (const heading of byRank) {
    const rank = rankOf(styleOf(heading))
    if (heading.level && !levels.has(rank)) levels.set(rank, heading.level)
  }
  const recurring = recurringRanks(byRank)
  let level = 0
  for (const heading of byRank) {
    const rank = rankOf(styleOf(heading))
    const own = levels.get(rank) ?? level + 1
    levels.set(rank, own)
    // A cover has many sizes of type, which would push the headings of the text down.
    if (level === 0 || recurring.size < 2 || recurring.has(rank)) level = own
    const depth = sectionNumber.exec(textOf(heading))?.[1]?.split('.').length ?? 0
    heading.level ??= Math.min(MAX_LEVEL, Math.max(own, depth))
  }
}

/** The ranks that are found on more than one page. */
function recurringRanks(headings: TextPassage[]): Set<number> {
  const lastPages = new Map(headings.map((heading) => [rankOf(styleOf(heading)), heading.page]))
  const elsewhere = headings.filter(
    (heading) => lastPages.get(rankOf(styleOf(heading))) !== heading.page,
  )
  return new Set(elsewhere.map((heading) => rankOf(styleOf(heading))))
}
