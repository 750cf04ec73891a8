import type { AclLevel, StoredRecord, Upsert } from 'trawld/sdk'
import { searchFieldsOf } from 'trawld/sdk/lucene'
import { flattenFields, listedRecord } from 'trawld/sdk/output'

/** A record's `_source`. In an index that others write to, any of it may be absent. */
export interface Source extends Partial<Omit<StoredRecord, 'key' | 'acl'>> {
  acl?: (AclLevel & { restricted?: boolean })[]
  trawld?: { document?: number; json?: string }
}

/** The parts of `_source` that `recordOf` needs. */
export const READ_FIELDS = [
  ...['job', 'id', 'part', 'url', 'title', 'text', 'mimeType', 'modified', 'fields', 'acl'],
  ...['trawld.document', 'trawld.json'],
]

export function sourceOf(upsert: Upsert, withSearchFields: boolean) {
  const { job, id, part, url, title, text, mimeType, modified, vector } = upsert
  const fields = upsert.fields && flatObject(upsert.fields)
  // A query cannot tell an empty list from an absent one, and here they mean opposite things.
  const acl = upsert.acl?.map((level) => ({ ...level, restricted: level.allow !== undefined }))
  const source = { job, id, part, url, title, text, mimeType, modified, fields, vector, acl }
  if (!withSearchFields) return source

  const given = JSON.stringify(upsert.fields)
  const json = given === JSON.stringify(fields) ? undefined : given
  return { ...source, trawld: { ...searchFieldsOf(upsert), json } }
}

function flatObject(fields: Record<string, unknown>) {
  const entries = [...flattenFields(fields)].map(([name, values]) => {
    const isList = values.length > 1 || Array.isArray(fields[name])
    // A new field cannot be mapped from values of several types.
    const isMixed = values.some((value) => typeof value !== typeof values[0])
    if (!isList) return [name, values[0]]
    return [name, isMixed ? values.map(String) : values]
  })
  return Object.fromEntries(entries)
}

/** The record that a hit holds, unless another program wrote it. */
export function recordOf(key: string, source: Source = {}): StoredRecord | undefined {
  const { trawld, job, id, ...content } = source
  if (typeof job !== 'string' || typeof id !== 'string') return undefined
  if (!listedRecord(key, id, source.part)) return undefined
  const fields = trawld?.json ? JSON.parse(trawld.json) : source.fields
  const acl = source.acl?.map(({ restricted, ...level }) =>
    restricted ? { allow: [], ...level } : level,
  )
  return { ...content, key, job, id, fields, acl }
}
