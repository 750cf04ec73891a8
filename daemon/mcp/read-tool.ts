import { z } from 'trawld/sdk'
import { TrawldError } from '../errors.ts'
import type { IndexedDocument } from '../plugin-calls/search/document.ts'
import { documentsAmong, withoutFragment } from '../plugin-calls/search/which-job.ts'
import { type Index, type Limits, narrowedJobs } from './index-access.ts'
import { shortLabel, startOf } from './shorten.ts'

const PAGE_LENGTH = 12_000

const input = z.strictObject({
  id: z.string().min(1).max(8000).describe("The `id` of a hit, or a web page's address"),
  job: z.string().optional().describe('The `job` of that hit. Without it, every job is asked'),
  citation: z
    .string()
    .optional()
    .describe("The `citation` of that hit, to start at its place and not at the document's top"),
  offset: z
    .int()
    .min(0)
    .optional()
    .describe('The character to start at, in place of `citation`. Give `nextOffset` to go on'),
})

const output = z.object({
  title: z.string().optional(),
  url: z.string().optional().describe('The address to cite'),
  modified: z.string().optional().describe('When the document last changed'),
  job: z.string(),
  id: z.string(),
  text: z.string().describe('One page of the text'),
  offset: z.int().describe('Where this page starts'),
  nextOffset: z.int().optional().describe('Where the next page starts; absent on the last'),
  length: z.int().describe('The characters in the whole text'),
})

/** An id comes from a source, so no error repeats it. */
async function find(id: string, names: string[], index: Index, limits: Limits) {
  const { job: _, ...reader } = limits
  for (const candidate of new Set([id, withoutFragment(id)])) {
    const found = await documentsAmong(names, (name) =>
      index.getDocument({ ...reader, name, id: candidate }),
    )
    if (found.length > 1) {
      const jobs = found.map(({ job }) => job).join(', ')
      throw new TrawldError('bad_request', `several jobs have that id; give one as job: ${jobs}`)
    }
    if (found[0]) return found[0]
  }
  const message = 'there is no such document that you may read; give the id and job of a search hit'
  throw new TrawldError('no_such_document', message)
}

/** Where the first part with this citation starts, or 0 if none has it. */
function offsetOf({ text, parts }: IndexedDocument, citation: string): number {
  let offset = 0
  // Each part is looked for after the one before, since a text may repeat itself.
  let from = 0
  for (const part of parts) {
    const at = text.indexOf(part.text ?? '', from)
    if (at >= 0) {
      offset = at
      from = at + 1
    }
    if (part.citation === citation) return offset
  }
  return 0
}

export const readTool = {
  name: 'read',
  title: 'Read an indexed document',
  description: `Gives the text of a document that \`search\` found, as it was indexed. Pass the \
hit's \`id\` and \`job\`, and its \`citation\` to start at that section. A long document comes in \
pages: while the reply has \`nextOffset\`, pass that as \`offset\` for the next.`,
  input,
  output,
  async run(
    request: z.output<typeof input>,
    index: Index,
    limits: Limits,
  ): Promise<z.output<typeof output>> {
    const names = narrowedJobs(limits, request.job) ?? (await index.jobNames())
    const document = await find(request.id, [...new Set(names)], index, limits)
    const { title, url, modified, job, id, text: whole } = document
    const { citation = request.id, offset = offsetOf(document, citation) } = request
    const { length } = whole
    if (offset > length) {
      throw new TrawldError('bad_request', `the offset is past the text's ${length} characters`)
    }
    const text = startOf(whole.slice(offset), PAGE_LENGTH)
    const end = offset + text.length
    return {
      title: title && shortLabel(title),
      url,
      modified,
      job,
      id,
      text,
      offset,
      nextOffset: end < length ? end : undefined,
      length,
    }
  },
}
