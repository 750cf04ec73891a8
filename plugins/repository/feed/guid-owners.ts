import type { PluginState } from 'trawld/sdk'
import { type Feed, type FeedEntry, withoutMarkers } from 'trawld/sdk/web'
import { digest } from './entries.ts'

// A guid should name one entry, but some feeds give many the same. The first entry to have a guid
// owns it, and the others add their link. Owners are stored, so no id changes as entries scroll off.

/** Short hashes that tell a revision of an entry from another entry. Empty for what it lacks. */
type Traits = [link: string, title: string, text: string, published: string]
type Owner = [guid: string, isShared: 0 | 1, ...Traits]

/** A feed's owners are spread over this many values in the state, each of at most 64 kB. */
const SHARDS = 16
const MAX_OWNERS_IN_SHARD = 1000

const short = (value: string | undefined, length = 6) =>
  value ? digest(value).slice(0, length) : ''
const agree = (one: string, other: string) => one !== '' && one === other

function traitsOf({ guid, url, title, content, published }: FeedEntry): Traits {
  const link = url && url !== guid ? withoutMarkers(url) : undefined
  return [short(link, 10), short(title?.value, 10), short(content?.value), short(published)]
}

/**
 * Whether two entries with a shared guid are the same one. Without links, entries that differ in
 * both title and text are revisions only in Atom.
 */
function isSameEntry([link, title, text]: Traits, other: Traits, feed: Feed): boolean {
  const [otherLink, otherTitle, otherText] = other
  if (agree(link, otherLink) || (title === otherTitle && text === otherText)) return true
  const hasLinks = link !== '' || otherLink !== ''
  return !hasLinks && (feed.format === 'atom' || title === otherTitle || text === otherText)
}

/** Whether an entry revises the owner of a guid that is not shared. Anything in common is enough. */
function isRevision([link, title, text, published]: Traits, owner: Traits): boolean {
  const [ownerLink, ownerTitle, ownerText, ownerPublished] = owner
  if (link === ownerLink || link === '' || ownerLink === '') return true
  if (agree(text, ownerText) || agree(published, ownerPublished)) return true
  return agree(title, ownerTitle) && published === ownerPublished
}

/** The oldest, which was there first. Feeds put their newest entries at the top. */
function oldest(entries: FeedEntry[]): FeedEntry {
  const dateOf = ({ published, modified }: FeedEntry) => published ?? modified ?? ''
  return entries.reduce((old, entry) => (dateOf(entry) <= dateOf(old) ? entry : old))
}

/** Decides which entries with one guid are its owner's revisions, and gives the rest a suffix. */
function judge(key: string, entries: FeedEntry[], feed: Feed, known: Owner | undefined) {
  const first = traitsOf(oldest(entries))
  const [, wasShared, ...owner] = known ?? ([key, 0, ...first] as Owner)
  const all = entries.map(traitsOf)
  const isShared =
    wasShared === 1 ||
    !isRevision(first, owner) ||
    all.some((traits) => !isSameEntry(traits, first, feed))

  const suffixes = new Map<FeedEntry, string>()
  const suffixByText = new Map<string, string>()
  let current: Traits | undefined
  for (const [index, traits] of all.entries()) {
    const [link, title, text] = traits
    if (!isShared || isSameEntry(traits, owner, feed)) {
      current ??= traits
      continue
    }
    const suffix = suffixByText.get(title + text) ?? (link || title || text)
    suffixByText.set(title + text, suffix)
    suffixes.set(entries[index] as FeedEntry, suffix)
  }
  const next: Owner = [key, isShared ? 1 : 0, ...(current ?? owner)]
  return { next, suffixes }
}

/** Resolves to what each entry adds to its guid, if that belongs to another entry of its feed. */
export async function guidSuffixes(feed: Feed, name: string, state: PluginState) {
  const shards = new Map<number, Map<string, FeedEntry[]>>()
  for (const entry of feed.entries) {
    if (!entry.guid) continue
    const key = short(withoutMarkers(entry.guid), 10)
    const number = key.charCodeAt(0) % SHARDS
    const groups = shards.get(number) ?? new Map<string, FeedEntry[]>()
    const group = groups.get(key) ?? []
    group.push(entry)
    shards.set(number, groups.set(key, group))
  }

  const all = new Map<FeedEntry, string>()
  const updates = [...shards].map(([number, groups]) =>
    state.update<Owner[]>(`guids ${number} of ${name}`, (stored = []) => {
      const owners = new Map(stored.map((owner) => [owner[0], owner]))
      for (const [key, entries] of groups) {
        const { next, suffixes } = judge(key, entries, feed, owners.get(key))
        for (const [entry, suffix] of suffixes) all.set(entry, suffix)
        owners.delete(key)
        owners.set(key, next)
      }
      // Those that were seen longest ago are forgotten first, and shared ones last.
      return [...owners.values()].sort((a, b) => a[1] - b[1]).slice(-MAX_OWNERS_IN_SHARD)
    }),
  )
  await Promise.all(updates)
  return all
}
