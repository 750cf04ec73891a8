import type { SearchHit } from '../searching.ts'
import type { Matcher } from './matches.ts'
import { type Passage, passagesOf } from './passages.ts'
import { placeOf } from './place.ts'
import type { Candidate } from './ranking.ts'
import { snippetOf } from './snippet.ts'

const HEADING = /^#{1,6} (.+)/

/** A passage earns most for each different word, and a little for repeating one. */
function meritOf({ text }: Passage, matcher: Matcher, exact: RegExp | undefined): number {
  const matches = matcher(text.normalize())
  const variety = new Set(matches.map(({ word }) => word)).size
  return variety + matches.length / (matches.length + 1) + (exact?.test(text) ? variety : 0)
}

/** A candidate's passages, best first. Only a whole record has several. */
export function bestPassages(
  candidate: Candidate,
  matcher: Matcher,
  exact: RegExp | undefined,
): Candidate[] {
  if (candidate.passage !== undefined) return [candidate]
  // An output does not keep blocks, and anchors that are guessed from headings may not exist.
  const passages = passagesOf({ ...candidate, mimeType: undefined })
  return passages
    .map((passage) => ({
      passage,
      merit: passages.length > 1 ? meritOf(passage, matcher, exact) : 0,
    }))
    .sort((a, b) => b.merit - a.merit)
    .filter(({ merit }, at) => at === 0 || merit > 0)
    .map(({ passage: { text, fields } }) => ({
      ...candidate,
      text,
      fields: { ...candidate.fields, ...fields },
    }))
}

/** A hit gives its headings apart, so its snippet repeats them only if nothing else matches. */
function belowHeadings(text: string, headings: string[], matcher: Matcher): string {
  const lines = text.split('\n')
  const isKnownHeading = (line: string) => headings.includes(HEADING.exec(line)?.[1] as string)
  const start = lines.findIndex((line) => line.trim() && !isKnownHeading(line))
  if (start <= 0) return text
  const [above, below] = [lines.slice(0, start).join('\n'), lines.slice(start).join('\n')]
  const hasMatch = (part: string) => matcher(part.normalize()).length > 0
  return hasMatch(above) && !hasMatch(below) ? text : below
}

export function hitOf(candidate: Candidate, matcher: Matcher): SearchHit {
  const { job, id, part, url, title, text = '', mimeType, modified, score } = candidate
  const place = placeOf(candidate)
  return {
    job,
    id,
    part,
    url,
    title,
    text,
    ...place,
    mimeType,
    modified,
    ...snippetOf(belowHeadings(text, place.headings ?? [], matcher), matcher),
    score,
  }
}
