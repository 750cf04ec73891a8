import { type AclLevel, PermanentError, type RawDocument, z } from 'trawld/sdk'
import { hasRoundedNumber, parseExactJson } from 'trawld/sdk/content'
import type { Row } from './database.ts'
import type { Source } from './source.ts'
import { dateOf, textOf } from './values.ts'

const readerList = z.array(z.union([z.string(), z.number()]).transform(String).nullable())

/** Returns the function that turns a row into a document. */
export function createMapper(source: Source): (row: Row) => RawDocument {
  const { mapping, columns } = source
  const positionOf = (name: string) => columns.indexOf(source.column(name))
  const positions = new Map(
    Object.values(mapping)
      .flat()
      .map((name) => [name, positionOf(name)]),
  )
  const mapped = new Set(positions.values())
  const others = [...columns.entries()].filter(([position]) => !mapped.has(position))

  return (row) => {
    const valueIn = (name?: string) => (name ? row[positions.get(name) as number] : undefined)
    const document: RawDocument = {
      title: textOf(valueIn(mapping.title)),
      url: textOf(valueIn(mapping.url)),
      mimeType: textOf(valueIn(mapping.mimeType)),
      modified: mapping.modified && dateOf(valueIn(mapping.modified)),
    }

    const body = valueIn(mapping.body) ?? undefined
    if (body === undefined) {
      const paragraphs = (mapping.text ?? []).map((name) => textOf(valueIn(name)))
      document.text = paragraphs.filter(Boolean).join('\n\n')
    } else if (body instanceof Uint8Array) {
      document.body = body
    } else {
      // The database has decoded it, whatever the markup or its type says.
      document.mimeType = `${document.mimeType?.replace(/;.*/s, '') ?? 'text/plain'}; charset=utf-8`
      document.body = Buffer.from(textOf(body) ?? '')
    }

    const fields = others.filter(([position]) => row[position] !== null)
    if (fields.length > 0) {
      const entries = fields.map(([position, { name }]) => [name, fieldOf(row[position])])
      document.fields = Object.fromEntries(entries)
    }

    if (mapping.allow || mapping.deny) {
      const level: AclLevel = {}
      if (mapping.allow) level.allow = readersIn(valueIn(mapping.allow), mapping.allow)
      if (mapping.deny) level.deny = readersIn(valueIn(mapping.deny), mapping.deny)
      document.acl = [level]
    }
    return document
  }
}

function fieldOf(value: unknown): unknown {
  return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : value
}

function listIn(value: unknown): unknown {
  if (typeof value !== 'string') return [value].flat()
  if (value.trimStart().startsWith('[')) return parseExactJson(value)
  // PostgreSQL pads a char(n) with spaces, and a denial would then match no one.
  return [value.trimEnd()]
}

/** An array, JSON text of one, or a single name. NULL names no one. */
function readersIn(value: unknown, column: string): string[] {
  const given = value instanceof Uint8Array ? textOf(value) : value
  if (hasRoundedNumber(given)) {
    throw new PermanentError(`${column} has a floating-point number that is too long to be exact`)
  }
  try {
    return readerList.parse(listIn(given)).filter((name) => name !== null)
  } catch {
    throw new PermanentError(`${column} is neither a name nor an array of names`)
  }
}
