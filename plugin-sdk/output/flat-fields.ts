/** A value that a search engine can index. */
export type Scalar = string | number | boolean

/**
 * Flattens a document's `fields` for an index with one type per name: `{ a: [{ b: 1 }, { b: 2 }] }`
 * gives `a_b` the values 1 and 2. Punctuation in names becomes `_`, and nulls are left out.
 */
export function flattenFields(fields: Record<string, unknown>): Map<string, Scalar[]> {
  const flat = new Map<string, Scalar[]>()
  function add(name: string, value: unknown) {
    if (value === null || value === undefined) return
    if (Array.isArray(value)) {
      for (const member of value) add(name, member)
    } else if (typeof value === 'object') {
      for (const [key, member] of Object.entries(value)) add(`${name}_${plain(key)}`, member)
    } else if (flat.has(name)) {
      flat.get(name)?.push(value as Scalar)
    } else {
      flat.set(name, [value as Scalar])
    }
  }
  for (const [key, value] of Object.entries(fields)) add(plain(key), value)
  return flat
}

function plain(name: string): string {
  return name.replace(/[^\p{L}\p{M}\p{N}]/gu, '_') || '_'
}
