import { type LuceneIndex, OPEN_TAG } from 'trawld/sdk/lucene'
import { type Clause, clauses } from './clauses.ts'
import { type FieldMapping, isExactKeyword } from './mapping.ts'

type Permissions = Pick<LuceneIndex<Clause>, 'open' | 'readableBy'>

const { join } = clauses
const noLevel = (query: Clause) => join({ mustNot: [{ nested: { path: 'acl', query } }] })
const holdsEveryName = (mapping?: FieldMapping) => isExactKeyword(mapping) && !mapping?.ignore_above

function readableBy(names: string[]): Clause[] {
  const denies = { terms: { 'acl.deny': names } }
  const allows = [{ term: { 'acl.restricted': false } }, { terms: { 'acl.allow': names } }]
  return [noLevel(join({ should: [denies, join({ mustNot: allows })] }))]
}

/** The filters that this mapping of `acl` allows. With an unfit one, a reader sees only open records. */
export function permissionsOf(acl: FieldMapping | undefined): Permissions {
  // It is mapped before the first record that has one is written.
  if (!acl) return { open: { match_all: {} }, readableBy: () => [] }

  const { allow, deny, restricted } = acl.properties ?? {}
  const isNested = acl.type === 'nested'
  const marksLevels = restricted?.type === 'boolean' && restricted.index !== false
  let open = clauses.anyTag([OPEN_TAG])
  if (isNested) open = noLevel({ match_all: {} })
  else if (marksLevels) open = join({ mustNot: [{ exists: { field: 'acl.restricted' } }] })

  const isFit = isNested && marksLevels && holdsEveryName(allow) && holdsEveryName(deny)
  return { open, readableBy: isFit ? readableBy : () => [open] }
}
