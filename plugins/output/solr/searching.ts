import { PermanentError } from 'trawld/sdk'
import type { NodePool, NodeReply } from 'trawld/sdk/http'
import type { Found, LuceneIndex } from 'trawld/sdk/lucene'
import { type Clause, clauses, olderClauses, type Refer } from './clauses.ts'
import { DOCUMENT, TERMS, vectorField } from './commands.ts'
import { open, readableBy } from './permissions.ts'
import { READ_FIELDS, recordOf } from './rows.ts'
import { followCursor, type Page, type Parameters, pageIn, select } from './select.ts'

/** The parameters that `write` gives, and one for each value that it refers to. */
function parametersOf(write: (refer: Refer) => Parameters): Parameters {
  const names = new Map<string, string>()
  const written = write((value) => {
    if (!names.has(value)) names.set(value, `p${names.size}`)
    return `$${names.get(value)}`
  })
  return { ...written, ...Object.fromEntries([...names].map(([value, name]) => [name, value])) }
}

function rankingOf(query: Clause, filters: Clause[], size: number, refer: Refer): Parameters {
  return {
    q: query(refer),
    fq: filters.map((filter) => filter(refer)),
    fl: `score,${READ_FIELDS}`,
    // Replicas would order equal scores differently, and pages would then overlap.
    sort: 'score desc,id asc',
    rows: `${size}`,
  }
}

const lacksField = ({ status, text }: NodeReply) =>
  status === 400 && text.includes('undefined field')

function foundIn({ response }: Page): Found[] {
  return response.docs.flatMap((row) => {
    const record = recordOf(row)
    const document = row[DOCUMENT] as number | undefined
    return record ? { record, score: row.score as number, document } : []
  })
}

/** The collection as one search sees it, or nothing if it is absent. */
export async function openForSearch(
  nodes: NodePool,
  collection: string,
  signal: AbortSignal,
): Promise<LuceneIndex<Clause> | undefined> {
  const send = (parameters: Parameters) =>
    select(nodes, collection, { ...parameters, 'shards.tolerant': 'false' }, signal)
  const ask = async (parameters: Parameters) => pageIn(await send(parameters), collection)

  // Solr caches both answers until the collection changes.
  const [deepest, olderOnes] = await Promise.all([
    send({ q: 'acl_levels_i:[1 TO *]', sort: 'acl_levels_i desc', fl: 'acl_levels_i', rows: '1' }),
    send(parametersOf((refer) => ({ q: olderClauses.records(refer), fl: 'id', rows: '1' }))),
  ])
  if (deepest.status === 404) return undefined
  const depth = Number(pageIn(deepest, collection).response.docs[0]?.acl_levels_i ?? 0)
  const older = pageIn(olderOnes, collection).response.numFound > 0 ? olderClauses : undefined

  // A schema with no place for the terms has only older records.
  const lacksTerms = older && lacksField(await send({ q: `${TERMS}:a`, rows: '0' }))
  const nothing = () => clauses.join({})

  function facetsOf(counted: Clause[], refer: Refer): Parameters {
    const among = (clause: Clause) => ({ type: 'query', q: clause(refer) })
    const facets = {
      ...counted.map(among),
      documents: `unique(${DOCUMENT})`,
      older: older && { ...among(older.records), facet: { ids: 'unique(id_s)' } },
    }
    return { 'json.facet': JSON.stringify(facets) }
  }

  return {
    clauses: lacksTerms ? { ...clauses, phrase: nothing, anyTerm: nothing } : clauses,
    older,
    open,
    readableBy: (names) => readableBy(names, depth),
    async match({ query, filters, size, counted }) {
      const page = await ask(
        parametersOf((refer) => ({
          ...rankingOf(query, filters, size, refer),
          ...(counted && facetsOf(counted, refer)),
        })),
      )
      const { facets } = page
      return {
        found: foundIn(page),
        total: (facets?.documents ?? 0) + (facets?.older?.ids ?? 0),
        counts: counted?.map((_, at) => facets?.[at]?.count ?? 0),
      }
    },
    async nearest(vector, filters, size) {
      const field = vectorField(vector.length)
      // As the main query, it takes every `fq` as a filter to apply first.
      const query = () => `{!knn f=${field} topK=${size}}${JSON.stringify(vector)}`
      const reply = await send(parametersOf((refer) => rankingOf(query, filters, size, refer)))
      if (lacksField(reply)) {
        throw new PermanentError(`${collection} has no vectors of ${vector.length} dimensions`)
      }
      return foundIn(pageIn(reply, collection))
    },
    async *all(filter) {
      const parameters = parametersOf((refer) => ({ q: filter(refer), fl: READ_FIELDS }))
      for await (const row of followCursor(ask, parameters)) {
        const record = recordOf(row)
        if (record) yield record
      }
    },
  }
}
