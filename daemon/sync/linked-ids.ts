import type { JobWriter } from '../store/job-writer.ts'
import type { Link } from '../store/records.ts'

const idOf = (link: Link) => (typeof link === 'string' ? link : link.id)

/** How many pages of stored links are read together. */
export const PAGES_AT_ONCE = 200

/** The ids that these pages of links lead to, a page at a time. */
export async function* linkedIds(writer: JobWriter, pages: string[]): AsyncGenerator<string[]> {
  for (let start = 0; start < pages.length; start += PAGES_AT_ONCE) {
    const read = await writer.reader.linkPages(pages.slice(start, start + PAGES_AT_ONCE))
    for (const links of read) yield links?.map(idOf) ?? []
  }
}
