import { hash } from 'node:crypto'
import { z } from 'zod'
import { maxSizeOption } from '../content/sizes.ts'
import type { Json } from '../document.ts'
import { PermanentError } from '../errors.ts'
import type { Repository } from '../instances.ts'
import type { Item, ItemSpec, Outcome } from '../item.ts'
import type { Access } from './access.ts'
import type { Site } from './site.ts'

/** A minimal run looks back this much further, for a search index that lags. */
const OVERLAP_MINUTES = 15
const MAX_DATA_LENGTH = 60_000
const MAX_CHECKED_SCOPES = 10
/** Starts the id of an item that reports a key which the options name and the site does not show. */
const UNSEEN = 'unseen/'

/** The options of both repositories. */
export const contentOptions = {
  permissions: z.boolean().default(true).describe('Give each document the `acl` of its original'),
  comments: z.boolean().default(true).describe('Add comments to the text'),
  attachments: z.boolean().default(true).describe('Make a document of each attachment'),
  maxSize: maxSizeOption('attachments'),
}

/** What a listing carries down to an item. */
export interface Listed {
  access: Access
}

/** What differs between the products. A scope is a space or a project. */
export interface Source<Scope, Data extends Listed> {
  /** The keys that the options name. */
  keys?: string[]
  /** Says that the account cannot see a key, or any scope at all, and what to grant. */
  describeUnseen(key?: string): string
  /** The scopes to crawl. */
  scopes(): Promise<Scope[]>
  hasKey(scope: Scope, key: string): boolean
  /** Throws if the account lacks a permission there. */
  check(scope: Scope): Promise<unknown>
  /** With `minutes`, it may leave out what has not changed in that time. */
  list(scope: Scope, minutes: number | undefined, heartbeat: () => void): AsyncIterable<ItemSpec[]>
  /** Without `listed`, it must ask the site for the item's scope and permissions. */
  fetch(item: Item, listed: Data | undefined): Promise<Outcome>
}

/**
 * An item that is redone when `data` or `alsoVersioned` changes. Data that is too long to carry, as
 * with very many readers, is left out, and `fetch` then asks the site for it.
 */
export function listedItem<Data extends Listed>(
  id: string,
  data: Data,
  alsoVersioned?: unknown,
): ItemSpec {
  const text = JSON.stringify(data)
  return {
    id,
    version: hash('sha1', text + JSON.stringify(alsoVersioned), 'base64url'),
    data: text.length <= MAX_DATA_LENGTH ? (data as unknown as Json) : undefined,
  }
}

const minutesBetween = (start: number, end: number) => Math.ceil(Math.max(end - start, 0) / 60_000)

/** Lists every scope in every run, since neither product reports deletions or changes of permission. */
export function createSiteRepository<Scope, Data extends Listed>(
  site: Site,
  source: Source<Scope, Data>,
): Repository {
  async function findScopes() {
    await site.confirmSignIn()
    const scopes = await source.scopes()
    const isSeen = (key: string) => scopes.some((scope) => source.hasKey(scope, key))
    return { scopes, unseen: source.keys?.filter((key) => !isSeen(key)) ?? [] }
  }

  return {
    async check() {
      const { scopes, unseen } = await findScopes()
      if (unseen.length > 0 || scopes.length === 0) {
        throw new PermanentError(source.describeUnseen(unseen.join(', ') || undefined))
      }
      for (const scope of scopes.slice(0, MAX_CHECKED_SCOPES)) await source.check(scope)
    },

    async seed({ queue, cursor }) {
      const started = Date.now()
      const minutes = cursor && minutesBetween(cursor, started) + OVERLAP_MINUTES
      const { scopes, unseen } = await findScopes()
      // Failing the run would keep the documents of a scope that has been closed to the account.
      await queue.enqueue(unseen.map((key) => UNSEEN + key))
      for (const scope of scopes) {
        for await (const items of source.list(scope, minutes, queue.heartbeat)) {
          await queue.enqueue(items)
        }
        queue.heartbeat()
      }
      return { cursor: started }
    },

    async process(item) {
      if (item.id.startsWith(UNSEEN)) {
        const reason = source.describeUnseen(item.id.slice(UNSEEN.length))
        return { status: 'skipped', reason, warning: reason }
      }
      const isListed = !item.refreshed && !item.unlinked
      const listed: Data | undefined = isListed ? item.data : undefined
      item.declareAcl(listed?.access.acl)
      const outcome = await source.fetch(item, listed)
      if (outcome.status === 'gone') await site.confirmSignIn()
      // The version that it was last listed with may not describe what was fetched.
      const needsVersion = !isListed && (outcome.status === 'ok' || outcome.status === 'skipped')
      return needsVersion ? { ...outcome, version: 'not listed' } : outcome
    },
  }
}
