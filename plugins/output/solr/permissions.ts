import { OPEN_TAG } from 'trawld/sdk/lucene'
import { anyOf, type Clause, clauses, join, olderClauses, standard } from './clauses.ts'

const levelsUpTo = (most: number) => standard(`acl_levels_i:[0 TO ${most}]`)

const olderOpen = join({
  filter: [olderClauses.records, levelsUpTo(0)],
  mustNot: [standard('acl_deny_ss:[* TO *]')],
})

export const open = join({ should: [clauses.anyTag([OPEN_TAG]), olderOpen] })

/**
 * A record with more than `depth` lists of `allow`, or that does not say how many, is hidden. Each
 * level has a filter of its own, since the clauses of one query are limited.
 */
export function readableBy(names: string[], depth: number): Clause[] {
  const levels = Array.from({ length: depth }, (_, level) =>
    join({ should: [levelsUpTo(level), anyOf(`acl_allow_${level}_ss`, names)] }),
  )
  return [join({ filter: [levelsUpTo(depth)], mustNot: [anyOf('acl_deny_ss', names)] }), ...levels]
}
