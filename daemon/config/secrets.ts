import { SECRET_PARAMETER } from '../../plugin-sdk/http/url-secrets.ts'
import { alternatives, type JsonSchema, mapMembers } from './json-schema.ts'

export const MASK = '********'

const URL_PASSWORD = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s/:@"]{0,200}:)([^\s/"]{1,500})(?=@)/gi
const URL_TOKEN_USER = /(\bhttps?:\/\/)([^\s/:@"]{16,500})(?=@)/gi
const inUrls = [URL_PASSWORD, URL_TOKEN_USER, SECRET_PARAMETER]

export function isPlaceholder(text: string): boolean {
  return /^\$\{(file:[^}]+|[A-Za-z_]\w*)\}$/.test(text)
}

/** Masks the credentials inside any URL in a text. */
export function maskUrls(text: string): string {
  if (!text.includes('://')) return text
  const mask = (all: string, before: string, secret: string) =>
    isPlaceholder(secret) ? all : before + MASK
  return inUrls.reduce((masked, pattern) => masked.replace(pattern, mask), text)
}

/** Rebuilds options, passing each scalar through `map` with whether its schema calls it secret. */
export function mapScalars(
  value: unknown,
  schemas: JsonSchema[],
  map: (scalar: unknown, secret: boolean) => unknown,
  inherited = false,
): unknown {
  const secret = inherited || schemas.some((schema) => schema.secret || schema.items?.secret)
  if (typeof value !== 'object' || value === null) return map(value, secret)
  return mapMembers(value, schemas, (member, members) => mapScalars(member, members, map, secret))
}

/** Options as they may be shown. A placeholder names a secret without giving it away. */
export function maskOptions(options: unknown, schema: JsonSchema): unknown {
  return mapScalars(options, alternatives([schema]), (scalar, secret) => {
    if (typeof scalar === 'string' && isPlaceholder(scalar)) return scalar
    if (secret && scalar !== null) return MASK
    return typeof scalar === 'string' ? maskUrls(scalar) : scalar
  })
}

export function secretsIn(options: unknown, schema: JsonSchema): string[] {
  const found: string[] = []
  mapScalars(options, alternatives([schema]), (scalar, secret) => {
    const text = String(scalar)
    if (secret) found.push(text)
    for (const pattern of inUrls) {
      for (const [, , inUrl = ''] of text.matchAll(pattern)) found.push(inUrl)
    }
  })
  return found
}

/** For values that have no schema, such as a job's arguments. */
export function isSecretName(key: string | number): boolean {
  return /token|secret|password|key$/i.test(String(key))
}

export function namedSecretsIn(value: unknown, key: string | number = ''): string[] {
  if (typeof value === 'string') return isSecretName(key) ? [value] : secretsIn(value, {})
  return Object.entries(Object(value)).flatMap(([inner, member]) => namedSecretsIn(member, inner))
}
