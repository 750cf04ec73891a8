import { type AclLevel, PermanentError } from 'trawld/sdk'
import type { Options } from './options.ts'
import { Path } from './path.ts'
import { Template } from './template.ts'

/** An item's permissions cannot be read, so no one may see it. */
export class UnreadablePermissions extends PermanentError {}

/** Reads who may see an item. */
export class Permissions {
  readonly #allow?: Template[]
  readonly #deny?: Template[]
  readonly #public?: Path

  constructor({ allow, deny, public: isPublic }: Options['document']) {
    this.#allow = allow?.map((source) => new Template('document.allow', source))
    this.#deny = deny?.map((source) => new Template('document.deny', source))
    this.#public = isPublic ? new Path('document.public', isPublic) : undefined
  }

  /** Whether a list entry that lacks some of them could pass for one that has them all. */
  get hasOptionalPaths(): boolean {
    const all = [this.#allow, this.#deny, this.#public].flat()
    return all.some((path) => path?.isOptional)
  }

  of(item: unknown): AclLevel[] | undefined {
    const level: AclLevel = {}
    try {
      if (this.#allow && !this.#isPublic(item)) level.allow = namesIn(item, this.#allow, false)
      // Every member of the list must have the key, since one that is passed over would not be denied.
      if (this.#deny) level.deny = namesIn(item, this.#deny, true)
    } catch (error) {
      throw new UnreadablePermissions(Object(error).message)
    }
    return level.allow || level.deny?.length ? [level] : undefined
  }

  #isPublic(item: unknown): boolean {
    // Even an optional path must match, since `!private` is true where there is no such key.
    return this.#public?.read(item) === true && this.#public.matches(item)
  }
}

function namesIn(item: unknown, templates: Template[], inEvery: boolean): string[] {
  return [...new Set(templates.flatMap((template) => template.texts(item, inEvery)))].sort()
}
