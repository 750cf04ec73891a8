import { type SearchHit, z } from 'trawld/sdk'
import { searchModes } from '../lists.ts'
import { type Index, type Limits, narrowedJobs } from './index-access.ts'
import { shortLabel, startOf } from './shorten.ts'

const MAX_PASSAGE_LENGTH = 3000

const input = z.strictObject({
  query: z
    .string()
    .min(1)
    .max(1000)
    .describe('A question or some words. Put double quotes round a phrase that must occur'),
  limit: z.int().min(1).max(20).default(5).describe('The most hits'),
  job: z.string().optional().describe('Search only this source, as named by the `job` of a hit'),
  filter: z
    .array(z.string())
    .optional()
    .describe('Conditions such as `type=pdf`, `modified>=2026-03` or `author=Ada`'),
  mode: z
    .enum(searchModes)
    .optional()
    .describe('Rank by words, by meaning or by both. Leave it out for the best that is available'),
})

const hit = z.object({
  title: z.string().optional(),
  headings: z.array(z.string()).optional().describe('Those above the passage, outermost first'),
  text: z.string().describe('The passage'),
  truncated: z.boolean().optional().describe('The passage goes on; `read` has the rest'),
  citation: z.string().optional().describe('An address that opens at the passage'),
  modified: z.string().optional().describe('When the document last changed'),
  job: z.string().describe('The source that it came from'),
  id: z.string().describe("The document's id in that source"),
})

const output = z.object({
  hits: z.array(hit).describe('Best first'),
  total: z.int().describe('How many documents match'),
  corrections: z
    .record(z.string(), z.string())
    .optional()
    .describe('What was searched for in place of each word that seemed mistyped'),
  warnings: z.array(z.string()).optional().describe('Why the search did less than was asked'),
})

function compact(found: SearchHit): z.output<typeof hit> {
  const { title, headings = [], text = found.snippet, citation = found.url } = found
  return {
    title: title && shortLabel(title),
    headings: headings.length > 0 ? headings.map(shortLabel) : undefined,
    text: startOf(text, MAX_PASSAGE_LENGTH),
    truncated: text.length > MAX_PASSAGE_LENGTH || undefined,
    citation,
    modified: found.modified,
    job: found.job,
    id: found.id,
  }
}

export const searchTool = {
  name: 'search',
  title: 'Search the indexed documents',
  description: `Finds the passages that best answer a question in the sites, folders and databases \
that the user has indexed. Ask in plain words; a passage need not have them all. Each document gives \
its best passage, with a \`citation\`: link to that when you use the passage. If the hits do not \
answer the question, search again in other words, or call \`read\` for more of a document.`,
  input,
  output,
  async run(
    { query, job, ...options }: z.output<typeof input>,
    index: Index,
    limits: Limits,
  ): Promise<z.output<typeof output>> {
    const request = { ...options, ...limits, q: query, job: narrowedJobs(limits, job) }
    const { items, total, corrections, warnings = [], unsearched } = await index.search(request)
    if (unsearched) warnings.push(`These jobs could not be searched: ${unsearched.join(', ')}`)
    return {
      hits: items.map(compact),
      total,
      corrections,
      warnings: warnings.length > 0 ? warnings : undefined,
    }
  },
}
