import type { Item } from 'trawld/sdk'
import { type Carried, digest, type Entry } from './entries.ts'

type Entries = Map<string, Entry>

/** Reads an entry from its feed again, if it was too long to be carried or may have changed. */
export class Rereader {
  /** The page read last, kept for its long entries. */
  private recent?: { url: string; entries: Promise<Entries> }
  private readonly downloads = new Map<string, Promise<Entries>>()

  /** `feeds` has each feed's address by its id, and `read` downloads one page of a feed. */
  constructor(
    private readonly feeds: Map<string, URL>,
    private readonly read: (feed: string, url: URL, signal: AbortSignal) => Promise<Entries>,
  ) {}

  keep(url: string, entries: Entries): void {
    this.recent = { url, entries: Promise.resolve(entries) }
  }

  /** An item's entry, or nothing if it must be read again and has left its feed. */
  async entryOf(item: Item, carried: Carried, signal: AbortSignal): Promise<Entry | undefined> {
    // After a refresh, the copy is newer than what the feed carried down.
    const isAhead = item.version !== undefined && !item.version.startsWith(carried.digest)
    const needsLatest = item.refreshed || isAhead
    if (!needsLatest && carried.entry) return carried.entry

    const fallback = isAhead ? undefined : carried.entry
    const first = this.feeds.get(carried.feed)
    if (!first) return fallback
    const url = carried.page ?? first.href
    const download = () => this.read(carried.feed, new URL(url), signal)
    if (needsLatest) return (await this.latest(url, download)).get(item.id) ?? fallback

    const kept = this.recent?.url === url ? await this.recent.entries.catch(() => {}) : undefined
    const entry = kept?.get(item.id)
    if (entry && digest(entry) === carried.digest) return entry
    const entries = download()
    this.recent = { url, entries }
    return (await entries).get(item.id)
  }

  /** Entries that are asked for together share a download, but not one that began before. */
  private async latest(url: string, download: () => Promise<Entries>): Promise<Entries> {
    await this.downloads.get(url)?.catch(() => {})
    const entries = this.downloads.get(url) ?? download().finally(() => this.downloads.delete(url))
    this.downloads.set(url, entries)
    return entries
  }
}
