import { isAbsolute, relative } from 'node:path'
import { blankSecrets } from '../../plugin-sdk/http/url-secrets.ts'
import { resolvePath } from '../../plugin-sdk/options.ts'
import { digest } from '../digest.ts'
import { alternatives, isRecord, type JsonSchema, mapMembers } from './json-schema.ts'

/** Where relative paths start, and for a job from format 1, where absolute ones are measured from. */
export interface PathBases {
  baseDir: string
  pathBase?: string
}

/** Moving an installation changes neither a relative path nor an absolute one. */
function pathIdentity(path: string, { baseDir, pathBase }: PathBases): string {
  const resolved = resolvePath(baseDir, path)
  const base = isAbsolute(path) || /^~($|[\\/])/.test(path) ? pathBase : baseDir
  return base === undefined ? resolved : relative(base, resolved)
}

function identifyingPart(value: unknown, schemas: JsonSchema[], bases: PathBases): unknown {
  if (schemas.some(({ secret, tuning }) => secret || tuning)) return undefined
  if (schemas.some((schema) => 'default' in schema && digest(schema.default) === digest(value))) {
    return undefined
  }
  if (typeof value === 'string') {
    if (schemas.some(({ localPath }) => localPath)) return pathIdentity(value, bases)
    const address = value.replace(/^([a-z][a-z0-9+.-]*:\/\/)[^/?#]*@/i, '$1')
    // Only where the plugin says so: in an output's address, a token may be what names the target.
    return schemas.some((schema) => 'secretQuery' in schema) ? blankSecrets(address) : address
  }
  const rest = mapMembers(value, schemas, (member, members) =>
    identifyingPart(member, members, bases),
  )
  const members = Array.isArray(rest) || isRecord(rest) ? Object.values(rest) : [rest]
  const wasEmpty = typeof value === 'object' && Object.keys(value ?? {}).length === 0
  return !wasEmpty && members.every((member) => member === undefined) ? undefined : rest
}

/** The files and folders that options name, as absolute paths. */
export function localPathsIn(options: unknown, schema: JsonSchema, baseDir: string): string[] {
  const paths: string[] = []
  const visit = (value: unknown, schemas: JsonSchema[]) => {
    if (typeof value !== 'string') return void mapMembers(value, schemas, visit)
    if (schemas.some(({ localPath }) => localPath)) paths.push(resolvePath(baseDir, value))
  }
  visit(options, alternatives([schema]))
  return paths
}

/**
 * The options that decide what a step produces, or where it writes: not credentials, not tuning,
 * and not values that only repeat a default.
 */
export function identifyingOptions(
  options: unknown,
  schema: JsonSchema,
  bases: PathBases,
): unknown {
  return identifyingPart(options, alternatives([schema]), bases) ?? {}
}
