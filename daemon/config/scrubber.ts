import { escapeRegExp } from '../../plugin-sdk/patterns.ts'
import { mapMembers } from './json-schema.ts'
import { MASK, maskUrls } from './secrets.ts'

/** Shorter values would match ordinary words. */
const SHORTEST = 6
/** Tokens that rotate must not pile up for ever. */
const MAX_ROTATING = 5000
/** A pattern cannot hold a whole private key, so a long secret is known in pieces. */
const PIECES = /.{1,500}(?:.{1,20}$)?/gs

function formsOf(secrets: Iterable<string | undefined>): string[] {
  return [...secrets].flatMap((secret) => {
    if (!secret || secret.length < SHORTEST || !secret.isWellFormed()) return []
    const inQuery = new URLSearchParams({ '': secret }).toString().slice(1)
    const forms = [secret, encodeURIComponent(secret), inQuery, JSON.stringify(secret).slice(1, -1)]
    return forms.flatMap((form) => form.match(PIECES) ?? [])
  })
}

/** Takes known secrets out of free text: logs, errors and reasons. */
export class Scrubber {
  readonly #configured = new Set<string>()
  readonly #rotating = new Set<string>()
  #pattern?: RegExp

  learn(secrets: Iterable<string | undefined>): void {
    this.#add(this.#configured, secrets)
  }

  /** For the values that plugins store, of which only the latest are remembered. */
  learnRotating(secrets: Iterable<string>): void {
    this.#add(this.#rotating, secrets)
    for (const oldest of this.#rotating) {
      if (this.#rotating.size <= MAX_ROTATING) break
      this.#rotating.delete(oldest)
    }
  }

  readonly scrub = (text: string): string => maskUrls(this.#scrubKnown(text))

  /** For the URLs in reports. They must stay usable, so only what is known to be secret goes. */
  scrubValue(value: unknown): unknown {
    if (typeof value === 'string') return value.includes('://') ? this.#scrubKnown(value) : value
    return mapMembers(value, [], (member) => this.scrubValue(member))
  }

  #scrubKnown(text: string): string {
    if (this.#configured.size + this.#rotating.size === 0) return text
    this.#pattern ??= new RegExp(
      [...this.#configured, ...this.#rotating]
        .sort((a, b) => b.length - a.length)
        .map(escapeRegExp)
        .join('|'),
      'g',
    )
    return text.replace(this.#pattern, MASK)
  }

  #add(known: Set<string>, secrets: Iterable<string | undefined>): void {
    for (const form of formsOf(secrets)) {
      if (!known.delete(form)) this.#pattern = undefined
      known.add(form)
    }
  }
}
