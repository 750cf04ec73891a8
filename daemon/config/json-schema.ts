/** The parts of a JSON Schema that trawld reads, with the SDK's marks. */
export interface JsonSchema {
  type?: string | string[]
  properties?: Record<string, JsonSchema>
  additionalProperties?: JsonSchema | boolean
  items?: JsonSchema
  anyOf?: JsonSchema[]
  oneOf?: JsonSchema[]
  allOf?: JsonSchema[]
  enum?: unknown[]
  default?: unknown
  description?: string
  required?: string[]
  secret?: boolean
  tuning?: boolean
  localPath?: boolean
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, key: string) => To | undefined,
): Record<string, To> {
  const entries = Object.entries(record).map(([key, value]) => [key, map(value, key)])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

export function withoutUndefined<T>(record: Record<string, T | undefined>): Record<string, T> {
  return mapValues(record, (value) => value)
}

/** Schemas with all their alternatives, since a value may be described by any of them. */
export function alternatives(schemas: JsonSchema[]): JsonSchema[] {
  return schemas.flatMap((schema) => [
    schema,
    ...alternatives([schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => list ?? [])),
  ])
}

/** The schemas of one member of a value that `schemas` describe. */
export function memberSchemas(schemas: JsonSchema[], key: string | number): JsonSchema[] {
  return alternatives(
    schemas.flatMap(({ items, properties = {}, additionalProperties: rest }) => {
      if (typeof key === 'number') return items ?? []
      if (Object.hasOwn(properties, key)) return properties[key] ?? []
      return rest === true ? {} : rest || []
    }),
  )
}

/** Rebuilds a value's members, each with its schemas. A member that maps to nothing is left out. */
export function mapMembers(
  value: unknown,
  schemas: JsonSchema[],
  map: (member: unknown, schemas: JsonSchema[], key: string | number) => unknown,
): unknown {
  const visit = (member: unknown, key: string | number) =>
    map(member, memberSchemas(schemas, key), key)
  if (Array.isArray(value)) return value.map(visit)
  return isRecord(value) ? mapValues(value, visit) : value
}
