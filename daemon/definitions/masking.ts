import { stepKinds } from '../config/job-schema.ts'
import { isRecord, mapMembers, mapValues, withoutUndefined } from '../config/json-schema.ts'
import { ConfigError, type Path } from '../config/problems.ts'
import { isSecretName, MASK, maskOptions } from '../config/secrets.ts'
import type { Needs } from '../context.ts'
import { digest } from '../digest.ts'
import type { Registered } from '../registry/catalog.ts'
import { schemasNamed } from '../registry/catalog.ts'
import type { Collection } from './definitions.ts'
import { throughConnection } from './resolve-step.ts'

/** A definition as it was written, with its secrets masked. */
export function maskedDefinition(
  { definitions, catalog, scrubber }: Needs<'definitions' | 'catalog' | 'scrubber'>,
  collection: Collection,
  name: string,
) {
  const plugins: Registered[] = catalog.available(
    definitions.privateDirs(collection === 'jobs' ? name : ''),
  )
  const maskStep = (step: unknown, connections = definitions.connectionSteps): unknown => {
    if (Array.isArray(step)) return step.map((one) => maskStep(one))
    if (!isRecord(step)) return step
    const { use, transformations, events, ...options } = step
    const plugin = throughConnection({ use: String(use) }, connections).name
    const schemas = schemasNamed(plugins, plugin)
    // With the plugin missing, any option could be a secret.
    const masked = maskOptions(options, schemas.length > 0 ? { anyOf: schemas } : { secret: true })
    return withoutUndefined({
      use,
      ...(masked as object),
      events,
      transformations: maskStep(transformations),
    })
  }
  const maskValue = (value: unknown, key: string | number): unknown => {
    if (typeof value !== 'string') {
      return mapMembers(value, [], (member, _, inner) => maskValue(member, inner))
    }
    const secret = isSecretName(key) || scrubber.scrub(value) === MASK
    return maskOptions(value, { secret })
  }

  const { written } = definitions[collection].get(name) ?? {}
  const masked =
    collection === 'connections'
      ? maskStep(written, {})
      : mapValues(Object(written), (value, key) =>
          Object.hasOwn(stepKinds, key) ? maskStep(value) : maskValue(value, key),
        )
  return withLabels(masked, digest(written).slice(0, 2))
}

/** Anyone who may read sees the version, so it is no hash of the secrets. */
export function shownDefinition(...given: Parameters<typeof maskedDefinition>) {
  const definition = maskedDefinition(...given)
  return { definition, version: digest(definition) }
}

const hasMask = (value: unknown) => JSON.stringify(value).includes(MASK)

/**
 * Tells apart the masks of a list's entries, so that each secret follows its entry when a client
 * moves it. `edition` changes with the definition, so that a label from before a move is refused.
 */
function withLabels(value: unknown, edition: string, label = ''): unknown {
  if (typeof value === 'string') {
    return label ? value.replaceAll(MASK, MASK + edition + label) : value
  }
  const isAmbiguous = Array.isArray(value) && value.filter(hasMask).length > 1
  return mapMembers(value, [], (member, _, key) =>
    withLabels(member, edition, isAmbiguous ? `${label}-${key}` : label),
  )
}

/** Rebuilds a value, with each masked text replaced by what `map` makes of it. */
function mapMasked(
  value: unknown,
  map: (text: string, path: Path) => unknown,
  path: Path = [],
): unknown {
  if (typeof value === 'string') return value.includes(MASK) ? map(value, path) : value
  return mapMembers(value, [], (member, _, key) => mapMasked(member, map, [...path, key]))
}

/** Puts back the secrets that a client was shown masked, and has sent back untouched. */
export function unmask(given: unknown, shown: unknown, written: unknown, at: Path): unknown {
  const nameOf = (text: string, path: Path) =>
    JSON.stringify([text, path.filter((key) => typeof key === 'string')])
  const stored = new Map<string, unknown>()
  mapMasked(shown, (text, path) =>
    stored.set(
      nameOf(text, path),
      path.reduce((value, key) => Object(value)[key], written),
    ),
  )
  return mapMasked(given, (text, path) => {
    if (stored.has(nameOf(text, path))) return stored.get(nameOf(text, path))
    const message =
      'this is masked, and there is no stored value to keep; give the secret itself, or a ${PLACEHOLDER}'
    throw new ConfigError([{ path: [...at, ...path], message }])
  })
}
