import type { Item } from 'trawld/sdk'
import type { Scope } from './scope.ts'

// A sitemap or a feed that is a seed gives the pages that it lists, wherever on its site they are.
// Their items carry a mark, so no runner has to know the list, and a broken list changes nothing.

export const LISTED = { listed: true }

/** The mark on where a seed redirects to, if that may be a listing. */
export const MOVED_SEED = { listed: true, seed: true }

export const isSeed = (item: Item, scope: Scope): boolean =>
  scope.seeds.has(item.id) || item.data?.seed === true
export const isListed = (item: Item): boolean => item.data?.listed === true
