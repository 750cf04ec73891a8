import { parseHttpDate } from '../../http/dates.ts'
import { collapseSpaces } from '../whitespace.ts'
import { namesIn, type Thing } from './json-ld.ts'

type Field = 'description' | 'author' | 'language' | 'published' | 'modified' | 'type'

/** The lower-case `name`, `property` or `itemprop` values that state each field. */
const metaNames: Record<Field, string[]> = {
  description: ['description', 'og:description'],
  author: ['author', 'article:author', 'dc.creator', 'dcterms.creator', 'citation_author'],
  language: ['content-language'],
  published: [
    ...['article:published_time', 'datepublished', 'date', 'citation_publication_date'],
    ...['dc.date', 'dc.date.issued', 'dcterms.date', 'dcterms.issued', 'dcterms.created'],
  ],
  modified: ['article:modified_time', 'og:updated_time', 'datemodified', 'dcterms.modified'],
  type: ['og:type'],
}
const fieldOf = new Map(
  Object.entries(metaNames).flatMap(([field, names]) =>
    names.map((name) => [name, field as Field]),
  ),
)
const bareDate = /^(\d{4})[-/](\d\d)[-/](\d\d)$/

/** A date as ISO 8601. One with no zone is taken as UTC, and an ambiguous one is left out. */
function isoDate(text: string): string | undefined {
  if (!/^\d{4}\D|[a-z]{3}/i.test(text)) return undefined
  const time = parseHttpDate(text.replace(bareDate, '$1-$2-$3T00:00Z'))
  // Templates fill in a missing date with zeros.
  return time > 86_400_000 ? new Date(time).toISOString() : undefined
}

/** What a page says about itself. The first statement of each field counts. */
export class Metadata {
  readonly values: Partial<Record<Field, string>> = {}

  add(field: Field, value: unknown): void {
    if (typeof value !== 'string' || this.values[field]) return
    const text = collapseSpaces(value)
    if (field === 'author' && /^https?:/.test(text)) return
    const stated = field === 'published' || field === 'modified' ? isoDate(text) : text
    if (stated) this.values[field] = stated
  }

  addNamed(name: string, value: string | undefined): void {
    const field = fieldOf.get(name)
    // A paper names each of its authors in a tag of its own.
    if (name === 'citation_author' && value && this.values.author)
      this.values.author += `; ${value}`
    else if (field) this.add(field, value)
  }

  addThings(things: Thing[]): void {
    const byId = new Map(things.map((thing) => [thing['@id'], thing]))
    for (const thing of things) {
      if (/Review|Comment|(?:Video|Image)Object/.test(String(thing['@type']))) continue
      this.add('author', namesIn(thing.author, byId).join(', '))
      this.add('published', thing.datePublished)
      this.add('modified', thing.dateModified)
    }
  }
}
