import jmespath from 'jmespath'
import { type ApiJson, PermanentError } from 'trawld/sdk'

const MAX_SHOWN_KEYS = 40

/** Says what a value is, without showing what may be private. */
export function describe(value: unknown): string {
  if (Array.isArray(value)) return value.length > 0 ? 'a list' : 'an empty list'
  if (value === null || value === undefined) return 'null'
  if (typeof value !== 'object') return `a ${typeof value}`
  const keys = Object.keys(value)
  if (keys.length === 0) return 'an empty object'
  const more = keys.length > MAX_SHOWN_KEYS ? ', …' : ''
  return `an object with the keys ${keys.slice(0, MAX_SHOWN_KEYS).join(', ')}${more}`
}

/** Captures each key of a path, and what follows it: `[].` as in `a[].b`, `[` as in `a[0]`, or `.` as in `a.b`. */
const STEPS = /(\w+)"?(\[\*?\]\.(?=["\w])|\[|\.(?=["\w])(?!\w+\())/g

const hasKeys = (value: unknown) => Object(value) === value && !Array.isArray(value)

/** Whether a value has the shape that one of those steps needs. */
function canTake(step: string, value: unknown): boolean {
  if (step === '.') return hasKeys(value)
  if (!Array.isArray(value)) return false
  const members = value.flat().filter((member) => member !== null)
  return step === '[' || members.length === 0 || members.some(hasKeys)
}

/** Notes the keys that a search asks for. JMESPath itself gives null for a misspelt key, or drops it from a list. */
class Lookups {
  /** The values of each key that was found. */
  readonly found = new Map<string, unknown[]>()
  /** Each key that an object lacked, with that object. */
  readonly missed = new Map<string, object>()
  last?: { key: string; value: unknown }

  watch(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value
    return new Proxy(value, {
      get: (target: ApiJson, key) => {
        if (typeof key === 'string' && key !== 'toJSON' && !Array.isArray(target)) {
          this.#note(target, key)
        }
        return this.watch(target[key])
      },
    })
  }

  #note(target: ApiJson, key: string): void {
    if (Object.hasOwn(target, key)) {
      const values = this.found.get(key) ?? []
      values.push(target[key])
      this.found.set(key, values)
      this.last = { key, value: target[key] }
    } else if (!(key in target)) this.missed.set(key, target)
  }
}

/** A JMESPath expression that must match, unless it ends in `?`. A key whose value is null is a match. */
export class Path {
  readonly isOptional: boolean
  readonly #expression: string

  /** `option` names it in errors. Throws if the expression is malformed. */
  constructor(
    private readonly option: string,
    source: string,
  ) {
    this.isOptional = source.trimEnd().endsWith('?')
    this.#expression = source.trim().replace(/\?$/, '')
    // The package's types leave `compile` out.
    Object(jmespath).compile(this.#expression)
  }

  /** In a list, a key must be in some member or, with `inEvery`, in all. */
  read(json: unknown, inEvery = false): ApiJson {
    const value = this.find(json)
    const reason = this.isOptional ? undefined : this.#whyNoMatch(json, value, inEvery)
    if (reason) throw this.fault(`matches nothing: ${reason}`)
    return value
  }

  matches(json: unknown): boolean {
    const value = this.find(json)
    try {
      return this.#whyNoMatch(json, value, false) === undefined
    } catch {
      // In an optional path, a function such as `join` fails on the key that is absent.
      return false
    }
  }

  /** The value, or null where there is none. */
  find(json: unknown): ApiJson {
    try {
      return jmespath.search(json, this.#expression) ?? null
    } catch (error) {
      if (this.isOptional) return null
      throw this.fault(`fails on ${describe(json)}: ${Object(error).message}`)
    }
  }

  list(json: unknown): ApiJson[] {
    const value = this.read(json)
    if (Array.isArray(value)) return value
    if (value === null && this.isOptional) return []
    throw this.fault(`gives ${describe(value)}, and not a list`)
  }

  fault(what: string): Error {
    return new PermanentError(`${this.option}: the path \`${this.#expression}\` ${what}`)
  }

  #whyNoMatch(json: unknown, value: unknown, inEvery: boolean): string | undefined {
    const lookups = new Lookups()
    jmespath.search(lookups.watch(json), this.#expression)
    for (const [key, owner] of lookups.missed) {
      if (inEvery || !lookups.found.has(key)) return `there is no \`${key}\` in ${describe(owner)}`
    }
    for (const [, key = '', step = ''] of this.#expression.matchAll(STEPS)) {
      const values = lookups.found.get(key)?.filter((found) => found !== null) ?? []
      if (values.length === 0 || values.some((found) => canTake(step, found))) continue
      return `\`${key}\` is ${describe(values[0])}, so \`${key}${step}…\` gives nothing`
    }
    const { key, value: reached } = lookups.last ?? { value: json }
    if (value !== null || reached === null || this.#expression.includes('`null`')) return undefined
    return `${key ? `\`${key}\`` : 'the reply'} is ${describe(reached)}`
  }
}
