import { useEffect, useState } from 'preact/hooks'
import { alternatives, isRecord, mapMembers } from '../../config/json-schema.ts'
import { isPlaceholder, isSecretName, MASK, mapScalars, maskUrls } from '../../config/secrets.ts'
import { pluginNameOf, type Usable } from './steps.ts'

/** What a form holds. */
export interface Contents<Definition> {
  name: string
  definition: Definition
  /** The version of the stored definition that it started from, or `new`. */
  version: string
}

const PREFIX = 'trawld-draft '
/** Drafts with their secrets. The copies in `sessionStorage` have none, since that may reach the disk. */
const drafts = new Map<string, unknown>()

function hide(scalar: unknown, isSecret: boolean): unknown {
  const text = String(scalar)
  if (isPlaceholder(text) || text.includes(MASK)) return scalar
  if (isSecret) return MASK
  return typeof scalar === 'string' ? maskUrls(scalar) : scalar
}

function withoutSecrets(value: unknown, usable: Usable, key: string | number = ''): unknown {
  if (typeof value !== 'object') return hide(value, isSecretName(key))
  if (!isRecord(value) || typeof value.use !== 'string') {
    return mapMembers(value, [], (member, _, inner) => withoutSecrets(member, usable, inner))
  }
  const { use, transformations, ...options } = value
  const plugins = usable.plugins.filter(({ name }) => name === pluginNameOf(use, usable))
  const schemas = alternatives(plugins.map(({ configSchema = {} }) => configSchema))
  return {
    use,
    ...Object(mapScalars(options, schemas, hide)),
    transformations: transformations && withoutSecrets(transformations, usable),
  }
}

export const hasDraft = (key: string) => sessionStorage.getItem(PREFIX + key) !== null

export function forgetDrafts(): void {
  drafts.clear()
  sessionStorage.clear()
}

function readDraft<Definition>(key: string) {
  const whole = drafts.get(key) as Contents<Definition> | undefined
  if (whole) return { contents: whole, lacksSecrets: false }
  const stored = sessionStorage.getItem(PREFIX + key)
  return stored
    ? (JSON.parse(stored) as { contents: Contents<Definition>; lacksSecrets: boolean })
    : undefined
}

/** A form's contents, which are kept under `key` from the first change until they are saved or discarded. */
export function useDraft<Definition>(key: string, saved: Contents<Definition>, usable: Usable) {
  const [found, setFound] = useState(() => readDraft<Definition>(key))
  const [edited, setEdited] = useState(found?.contents)
  const [start, setStart] = useState(saved)
  const [resets, setResets] = useState(0)
  const contents = edited ?? start

  function change(changes: Partial<Contents<Definition>>): void {
    const next = { ...contents, ...changes }
    const definition = withoutSecrets(next.definition, usable)
    const lacksSecrets = countMasks(definition) > countMasks(next.definition) || found?.lacksSecrets
    drafts.set(key, next)
    sessionStorage.setItem(
      PREFIX + key,
      JSON.stringify({ contents: { ...next, definition }, lacksSecrets }),
    )
    setEdited(next)
  }

  function settle(stored: Contents<Definition>): void {
    drafts.delete(key)
    sessionStorage.removeItem(PREFIX + key)
    setFound(undefined)
    setEdited(undefined)
    setStart(stored)
  }

  function discard(): void {
    settle(saved)
    setResets(resets + 1)
  }

  // Someone else's change replaces an unedited form. An edited one is kept, and saving it is refused.
  useEffect(() => {
    if (!edited && saved.version !== start.version) discard()
  }, [saved.version])

  return { ...contents, found, resets, isEdited: edited !== undefined, change, settle, discard }
}

const countMasks = (value: unknown) => JSON.stringify(value).split(MASK).length

export type Draft<Definition> = ReturnType<typeof useDraft<Definition>>
