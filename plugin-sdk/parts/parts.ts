import { markdownBlocks } from '../content/markdown.ts'
import { unifyLineEnds } from '../content/whitespace.ts'
import type { Document } from '../document.ts'
import { runsOf } from './cuts.ts'
import type { Limits } from './limits.ts'
import { newlinesIn, type Piece, SENTENCE_END, WORD_END } from './pieces.ts'
import { type Section, sectionsOf } from './sections.ts'

/** A stretch of a document's text, with its place. */
export interface Part {
  text: string
  /** Where the part's own stretch lies in `text`, which may repeat a header, a fence or a sentence. */
  own: [start: number, end: number]
  /** The white space between its own stretch and the last part's. */
  gap: string
  fields: { headings: string[]; citation?: string; page?: number; slide?: number; sheet?: string }
}

const isProse = ({ block }: Piece) => block.type === 'paragraph' || block.type === 'item'
const textOf = (run: Piece[]) => run.map(({ gap, text }, at) => (at ? gap + text : text)).join('')

/** The longest ending of a run that fits in `room`, from a sentence's start, or else a word's. */
function endingOf(run: Piece[], room: number, { measure, longest, size }: Limits): string {
  const prose = run.slice(run.findLastIndex((piece) => !isProse(piece)) + 1)
  const text = textOf(prose).slice(-Math.ceil((room * longest) / size) - 4)
  for (const boundary of [SENTENCE_END, WORD_END]) {
    for (const { index, 0: match } of text.matchAll(boundary)) {
      const ending = text.slice(index + match.length).trimStart()
      if (ending && measure(ending) <= room) return ending
    }
  }
  return ''
}

/** The fragment of the document's address that opens at a run. */
function fragmentOf(run: Piece[], section: Section): string | undefined {
  const [{ block, line }, last] = [run[0], run.at(-1)] as [Piece, Piece]
  if (block.page) return `page=${block.page}`
  if (block.slide) return `slide=${block.slide}`
  if (block.sheet)
    return encodeURIComponent(`'${block.sheet.replaceAll("'", "''")}'!A1`.toWellFormed())
  if (line && last.line) return `L${line}-L${last.line + newlinesIn(last.text)}`
  const anchor = section.anchor ?? block.anchor
  return anchor && new URL(`#${anchor}`, 'http://host').hash.slice(1)
}

function fieldsOf(run: Piece[], section: Section, url: string | undefined): Part['fields'] {
  const { page, slide, sheet } = (run[0] as Piece).block
  const fragment = fragmentOf(run, section)
  // An address that has a fragment needs it, as an application's route does.
  const citation = url && fragment && !url.includes('#') ? `${url}#${fragment}` : url
  const place = Object.entries({ citation, page, slide, sheet }).filter(
    ([, value]) => value !== undefined,
  )
  return { headings: section.headings, ...Object.fromEntries(place) }
}

/** A document's text in parts. Text with no blocks is taken to be Markdown. */
export function partsOf({ url, text = '', blocks, mimeType }: Document, limits: Limits): Part[] {
  const { size, overlap, measure } = limits
  const whole = blocks ? text : unifyLineEnds(text)
  // Only a Markdown file is known to have anchors that are made from its headings.
  const withAnchors = blocks !== undefined || mimeType === 'text/markdown'
  const known = blocks ?? markdownBlocks(whole)
  const placed = withAnchors ? known : known.map((block) => ({ ...block, anchor: undefined }))

  return sectionsOf(whole, placed, limits).flatMap((section) =>
    runsOf(section.pieces, limits).map((run, at, runs): Part => {
      const [first] = run as [Piece]
      const own = textOf(run)
      const close = runs[at + 1]?.[0]?.close ?? ''
      const free = () => size - measure(first.reopen + own + close)
      const room = at > 0 && isProse(first) ? Math.min(overlap, free()) : 0
      const ending =
        room > 0 ? endingOf(runs[at - 1] as Piece[], room - measure(first.gap), limits) : ''
      const repeated = ending ? ending + first.gap : ''
      const lead = repeated + first.reopen
      return {
        text: lead + own + close,
        own: [lead.length, lead.length + own.length],
        gap: first.gap,
        fields: fieldsOf(run, section, url),
      }
    }),
  )
}
