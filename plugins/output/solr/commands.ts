import type { AclLevel, Change, Upsert } from 'trawld/sdk'
import { searchFieldsOf } from 'trawld/sdk/lucene'
import { flattenFields, type Scalar } from 'trawld/sdk/output'

type SolrDocument = Record<string, Scalar | Scalar[] | undefined>

/** Lucene refuses a term of over 32,766 bytes, and a character may take four. */
const MAX_TERM_LENGTH = 8191

/** The fields that trawld's own searches use. */
export const TERMS = 'trawld_terms_ws'
export const TAGS = 'trawld_tags_ss'
export const DOCUMENT = 'trawld_document_l'
/** What the other fields do not keep exactly. Unlike a string, a text field takes any length. */
export const EXACT = 'trawld_json_t'

/** One member of a JSON update, in which names may repeat. */
export function commandOf(change: Change, withSearchFields: boolean): string {
  if (change.op === 'delete') return `"delete":${JSON.stringify({ id: change.key })}`
  const doc = { ...documentOf(change), ...(withSearchFields && searchFields(change)) }
  return `"add":${JSON.stringify({ doc })}`
}

/** A field's size is fixed, so each size has a field of its own. */
export function vectorField(size: number): string {
  return `vector_${size}`
}

/** Uses the dynamic fields of Solr's default schema. */
function documentOf(upsert: Upsert): SolrDocument {
  const { url, fields, vector, acl = [] } = upsert
  const document: SolrDocument = {
    id: upsert.key,
    job_s: upsert.job,
    id_s: upsert.id,
    part_i: upsert.part,
    [url && url.length > MAX_TERM_LENGTH ? 'url_t' : 'url_s']: url,
    title_t: upsert.title,
    text_t: upsert.text,
    mime_type_s: upsert.mimeType,
    modified_dt: upsert.modified,
  }
  if (vector?.length) document[vectorField(vector.length)] = vector
  if (fields) addFields(document, fields)
  addAcl(document, acl)
  return document
}

function searchFields(upsert: Upsert): SolrDocument {
  const { terms, tags, document } = searchFieldsOf(upsert)
  const { fields, acl, modified } = upsert
  const exact = JSON.stringify({ fields, acl, modified })
  return { [TERMS]: terms, [TAGS]: tags, [DOCUMENT]: document, [EXACT]: exact }
}

function addFields(document: SolrDocument, fields: Record<string, unknown>) {
  for (const [name, values] of flattenFields(fields)) {
    // Solr would turn each such letter into _, and one field would then replace another.
    const ascii = name.replace(/\W/g, (letter) => `u${letter.charCodeAt(0).toString(16)}`)
    for (const value of values) {
      const field = `field_${ascii}_${suffixOf(value)}`
      document[field] ??= []
      const list = document[field] as Scalar[]
      list.push(value)
    }
  }
}

function suffixOf(value: Scalar): string {
  if (typeof value === 'string') return value.length > MAX_TERM_LENGTH ? 'txt' : 'ss'
  return typeof value === 'number' ? 'ds' : 'bs'
}

/** A denial at any level shuts a reader out, so only the lists of `allow` are kept apart. */
function addAcl(document: SolrDocument, acl: AclLevel[]) {
  const allowed = acl.flatMap(({ allow }) => (allow ? [allow] : []))
  const denied = acl.flatMap(({ deny = [] }) => deny)
  document.acl_levels_i = allowed.length
  if (denied.length > 0) document.acl_deny_ss = denied
  for (const [level, names] of allowed.entries()) document[`acl_allow_${level}_ss`] = names
}
