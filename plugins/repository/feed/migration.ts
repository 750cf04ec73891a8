import type { PluginContext, QueueService } from 'trawld/sdk'
import { type UrlKeys, withoutMarkers } from 'trawld/sdk/web'
import { type Carried, digest } from './entries.ts'
import { feedId, nameOf } from './ids.ts'

/** Takes a feed's key out of the entries that revision 1 stored, some of which have left the feed. */
export class KeyMigration {
  /** The address of each feed that has a key, by the id that revision 1 gave it. */
  readonly #formerFeeds = new Map<string, URL>()

  constructor(
    urls: string[],
    private readonly keys: UrlKeys,
  ) {
    for (const url of urls.map((href) => new URL(href))) {
      if (keys.conceal(url.href) !== url.href) this.#formerFeeds.set(feedId(url), url)
    }
  }

  /** Queues all that the job knows, once. */
  async start(queue: QueueService, { state, job }: PluginContext): Promise<void> {
    const flag = `keys migrated in ${job}`
    if (this.#formerFeeds.size === 0 || (await state.get(flag))) return
    await queue.enqueueExisting()
    await state.update(flag, () => true)
  }

  /** An entry's id and data as its feed would give them now. */
  convert(id: string, carried?: Carried): { id: string; carried?: Carried } {
    const given = carried && this.#formerFeeds.get(carried.feed)
    if (!given) return { id, carried }
    const current = new URL(this.keys.conceal(given.href))
    const conceal = (text: string) => this.keys.concealText(text, given)
    const entry = carried.entry && JSON.parse(conceal(JSON.stringify(carried.entry)))
    return {
      id: withoutMarkers(conceal(id.replace(nameOf(given), nameOf(current)))),
      carried: {
        ...carried,
        feed: feedId(current),
        digest: entry ? digest(entry) : carried.digest,
        entry,
      },
    }
  }
}
