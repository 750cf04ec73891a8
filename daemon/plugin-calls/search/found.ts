import { type SearchHit, z } from 'trawld/sdk'
import { searchModes } from '../../lists.ts'
import { type FieldsOf, isoTime, shape, type TypeOf } from '../../shapes.ts'

/** What a hit and a document's part both tell of a passage. */
export const passageFields = () => ({
  part: z.int().optional(),
  text: z.string().optional().describe('The passage, whole'),
  citation: z.string().optional().describe('An address that opens at the passage'),
  headings: z.array(z.string()).optional().describe('Those that lead to it, outermost first'),
  fields: z.record(z.string(), z.unknown()).optional(),
})

export const sourceFields = () => ({
  job: z.string(),
  id: z.string(),
  url: z.string().optional(),
  title: z.string().optional(),
  mimeType: z.string().optional(),
  modified: isoTime().optional(),
})

const hitShape = shape('SearchHit', 'A passage that a search found', () =>
  z.object({
    ...sourceFields(),
    ...passageFields(),
    snippet: z.string().describe('Plain text around the match'),
    highlights: z
      .array(z.tuple([z.int(), z.int()]))
      .describe('The start and end of each match in `snippet`'),
    score: z.number(),
  } satisfies FieldsOf<SearchHit>),
)

export const foundShape = shape('SearchResults', 'One page of hits, best first', () =>
  z.object({
    items: z.array(hitShape()),
    total: z.int().describe('How many documents match'),
    mode: z.enum(searchModes).describe('How they were ranked'),
    corrections: z
      .record(z.string(), z.string())
      .optional()
      .describe('What was searched for in place of each word that seemed mistyped'),
    warnings: z.array(z.string()).optional().describe('Why the search did less than was asked'),
    unsearched: z
      .array(z.string())
      .optional()
      .describe('The jobs whose output failed, or whose daemon is away'),
  }),
)

export type Found = TypeOf<typeof foundShape>

export interface Paging {
  offset: number
  limit: number
  duplicates?: boolean
}

const orNothing = <Entry>(list: Entry[]) => (list.length > 0 ? [...new Set(list)] : undefined)

/** One page from several answers, which must each start at their first hit. */
export function mergeFound(
  answers: Partial<Found>[],
  { offset, limit, duplicates }: Paging,
): Found {
  const texts = new Set<string>()
  function isNew({ text }: SearchHit): boolean {
    if (duplicates || !text) return true
    const isRepeated = texts.has(text)
    texts.add(text)
    return !isRepeated
  }
  const hits = answers.flatMap(({ items = [] }) => items)
  const modes = orNothing(answers.flatMap(({ mode }) => mode ?? [])) ?? ['keyword']
  const corrections = answers.flatMap((answer) => Object.entries(answer.corrections ?? {}))
  // A lone output's order stands, whatever its scores are.
  if (answers.filter(({ items }) => items?.length).length > 1)
    hits.sort((a, b) => b.score - a.score)
  return {
    items: hits.filter(isNew).slice(offset, offset + limit),
    total: answers.reduce((sum, { total = 0 }) => sum + total, 0),
    mode: modes.length === 1 ? (modes[0] as Found['mode']) : 'hybrid',
    corrections: corrections.length > 0 ? Object.fromEntries(corrections) : undefined,
    warnings: orNothing(answers.flatMap(({ warnings = [] }) => warnings)),
    unsearched: orNothing(answers.flatMap(({ unsearched = [] }) => unsearched)),
  }
}
