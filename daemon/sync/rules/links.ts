import { amend } from '../../store/amend.ts'
import type { ItemRecord, LinkSet } from '../../store/records.ts'
import type { RuleContext } from '../plan.ts'

/** Bounds a record whose links change in every run, when no run ever releases the old ones. */
const MAX_FORMER = 8

export function sameLinks(one: LinkSet = [], other: LinkSet = []): boolean {
  return one.join() === other.join()
}

/** Adds a set of former links, which takes the place of `outgrown`. */
export function addFormer(record: ItemRecord, pages: LinkSet, outgrown = pages): ItemRecord {
  const { linked = 0, former = [] } = record
  const others = former.filter(
    (set) => !sameLinks(set.pages, pages) && !sameLinks(set.pages, outgrown),
  )
  const older = others.length < MAX_FORMER ? others : others.slice(1)
  return amend(record, { retraced: undefined, former: [{ pages, linked }, ...older] })
}

/** New links replace the old, which are kept until the run's end shows that they can go. */
export function replaceLinks(record: ItemRecord, pages: LinkSet, run: number): ItemRecord {
  const { links = [] } = record
  const hasLinks = pages.length > 0
  const relinked = links.length === 0 || sameLinks(links, pages) ? record : addFormer(record, links)
  const former = relinked.former?.filter((set) => !sameLinks(set.pages, pages))
  return amend(relinked, {
    former: former?.length ? former : undefined,
    links: hasLinks ? pages : undefined,
    linked: hasLinks ? run : undefined,
    draft: undefined,
    unfollowed: undefined,
  })
}

export function followsStoredLinks({ mode, kind }: RuleContext['run']): boolean {
  return kind === 'crawl' && mode !== 'minimal'
}

export function followLinks(record: ItemRecord, { run }: RuleContext): ItemRecord {
  if (!record.links || run.kind !== 'crawl') return record
  if (!followsStoredLinks(run)) return amend(record, { unfollowed: true })
  return amend(record, { follow: { pages: record.links }, unfollowed: undefined })
}

export function failedWithLinksUnknown({ outcome, place }: ItemRecord, run: number): boolean {
  return !place && outcome?.run === run && outcome.linksUnknown === true
}

/** A failure that may pass, and then give links. An accepted one is not waited for. */
export function awaitsLinks(record: ItemRecord, run: number): boolean {
  const { outcome, unlinked, withheld } = record
  const isUndecided = outcome?.withheld && withheld?.state === 'undecided'
  return failedWithLinksUnknown(record, run) && !outcome?.accepted && !unlinked && !isUndecided
}

/**
 * Whether a child may hide what its parent's former links led to, if those did not include it:
 * it failed, or it is newer than they are and a failure was reached through it.
 */
export function mayHideLinks(child: ItemRecord, linked: number, run: number): boolean {
  return awaitsLinks(child, run) || (child.overFailure === run && child.firstRun > linked)
}
