import { parseJson } from '../json.ts'

/** Something that JSON-LD describes, in the terms of schema.org. */
export type Thing = Record<string, unknown>

/** The things in a value, which may be one or a list. */
export function thingsIn(value: unknown): Thing[] {
  const values: unknown[] = Array.isArray(value) ? value : [value]
  return values.filter((it): it is Thing => typeof it === 'object' && it !== null)
}

/** The things at the top of a script. Sites put raw line breaks in its strings, which JSON forbids. */
export function parseJsonLd(script: string): Thing[] {
  const json = parseJson(script) ?? parseJson(script.replace(/[\t\r\n]/g, ' '))
  return thingsIn(json).flatMap((thing) => thingsIn(thing['@graph'] ?? thing))
}

/** The names of people, each given as text, as a thing or as a reference to one. */
export function namesIn(value: unknown, byId?: Map<unknown, Thing>): string[] {
  return [value].flat().flatMap((person) => {
    const [thing] = thingsIn(person)
    const name = thing ? (thing.name ?? (thing['@id'] && byId?.get(thing['@id'])?.name)) : person
    return typeof name === 'string' ? [name] : []
  })
}
