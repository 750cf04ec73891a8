/** A link and its parameters, in which a quoted value may hold any punctuation (RFC 8288, 3). */
const LINK = /<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^"<,])*)/g
const PARAMETER = /;\s*([\w*-]+)\s*=\s*("(?:\\.|[^"\\])*"|[^;]*)/g

/** The first address in a `Link` header that has this relation, as written. */
export function linkTarget(header: string | null | undefined, relation: string) {
  for (const [, target, parameters = ''] of (header ?? '').matchAll(LINK)) {
    const rel = [...parameters.matchAll(PARAMETER)].find(([, name]) => /^rel$/i.test(name ?? ''))
    const relations = rel?.[2]?.toLowerCase().split(/["\s]/)
    if (relations?.includes(relation)) return target
  }
  return undefined
}
