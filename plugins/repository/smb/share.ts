import { type AclLevel, StopRun } from 'trawld/sdk'
import { createPathRules, type PathRules } from 'trawld/sdk/content'
import { type Address, isPlainName, parseAddress } from './address.ts'
import {
  type Entry,
  isAbsent,
  isDenied,
  listCommand,
  parseFolder,
  parseListing,
  SHOW_ACLS,
  statCommand,
} from './listing.ts'
import type { Options } from './options.ts'
import { Permissions } from './permissions.ts'
import { allOf, Programs } from './programs.ts'
import { SHUT } from './rules.ts'

/** The id of the crawl's own folder. Any other id is the path below it; a folder's ends with `/`. */
export const ROOT = './'

/** How long a runner goes by what the server said of its groups. */
const GROUPS_CACHE_MS = 60_000

/** An item's data has room for 64 kB, and `above` may be as long. */
const MAX_CARRIED_ACL = 30_000

/** What an item's folder hands down to it. */
export interface Place {
  /** The levels that a reader must pass to reach a file, or what is in a folder. */
  above: AclLevel[]
  /** A file's own levels, as its folder's listing gave them. */
  acl?: AclLevel[]
  size?: number
  isLink?: boolean
}

/** The folder being crawled: which ids belong to it, and how each is reached. */
export class Share {
  readonly address: Address
  readonly programs: Programs
  readonly #rules: PathRules
  #permissions?: { readAt: number; value: Promise<Permissions> }

  constructor(private readonly options: Options) {
    this.address = parseAddress(options.url) as Address
    this.programs = new Programs(this.address, options)
    this.#rules = createPathRules(options)
  }

  /** The names from the share's top down to an id. */
  pathOf(id: string): string[] {
    return [...this.address.folders, ...(id === ROOT ? [] : id.replace(/\/$/, '').split('/'))]
  }

  /** The rule that keeps an id out. It need not have come from a listing: anyone may enqueue `../x`. */
  exclusionOf(id: string): string | undefined {
    if (id === ROOT) return undefined
    return this.pathOf(id).every(isPlainName) ? this.#rules(id) : 'Windows does not allow its name'
  }

  permissions(signal: AbortSignal): Promise<Permissions> {
    if (!this.#permissions || Date.now() - this.#permissions.readAt > GROUPS_CACHE_MS) {
      const value = Permissions.read(this.programs, this.options, signal)
      this.#permissions = { readAt: Date.now(), value }
      value.catch(() => (this.#permissions = undefined))
    }
    return this.#permissions.value
  }

  /** The place of the crawl's own folder. It throws, with the remedy, unless that can be crawled. */
  async open(signal: AbortSignal): Promise<Place> {
    this.#permissions = undefined
    // smbclient comes first, since it says best why a connection fails.
    await this.#ask(['pwd'], signal)
    const place = await this.locate(ROOT, signal)
    if (!place) throw this.rootError()
    if (place.isLink) throw new StopRun(`${this.options.url} is a link; give the place it leads to`)
    return place
  }

  /** The error for the crawl's own folder, which is absent unless a status says otherwise. */
  rootError(status?: string): Error {
    const { url } = this.options
    if (!status || isAbsent(status)) return new StopRun(`there is no folder ${url}`)
    if (isDenied(status)) return new StopRun(`the account may not list ${url}; give it Read`)
    return new Error(`cannot list ${url}: ${status}`)
  }

  /** Lists the crawl's own folder. */
  async listRoot(signal: AbortSignal): Promise<Entry[]> {
    const [answer = ''] = await this.#ask([listCommand(this.address.folders)], signal)
    const { entries, status } = parseFolder(answer)
    if (status) throw this.rootError(status)
    return entries
  }

  /** Finds an id's place from the top down, as no listing has given it. Nothing, if it is absent. */
  async locate(id: string, signal: AbortSignal): Promise<Place | undefined> {
    const path = this.pathOf(id)
    const permissions = await this.permissions(signal)
    let place: Place = { above: await permissions.ofShare(this.address, signal) }
    const commands = path.map((_, at) => statCommand(path.slice(0, at + 1)))
    for (const [at, answer] of (await this.#ask(commands, signal)).entries()) {
      const { entries, status } = parseListing(answer)
      const isFolder = at < path.length - 1 || id.endsWith('/')
      if (isDenied(status)) {
        // An account may be let into a folder without being able to list those above it.
        if (this.options.acl && this.options.rules === 'unix') place = { above: SHUT }
        continue
      }
      if (status && !isAbsent(status)) throw new Error(`cannot find it: ${status}`)
      const [entry] = entries
      // The server also answers to other cases and short names, which could slip past `exclude`.
      const isSame = at < this.address.folders.length || entry?.name === path[at]
      if (!entry || !isSame || entry.isFolder !== isFolder) return undefined
      place = placeOf(entry, place.above, await permissions.judge(entries, place.above, signal))
      if (place.isLink) break
    }
    return place
  }

  async #ask(commands: string[], signal: AbortSignal): Promise<string[]> {
    if (commands.length === 0) return []
    const answers = this.programs.smbclient([SHOW_ACLS, ...commands], { signal })
    return (await allOf(answers, commands.length + 1)).slice(1)
  }
}

/** The place of an entry in a folder that is reached through `above`. */
export function placeOf(
  entry: Entry,
  above: AclLevel[],
  levelsOf: (entry: Entry) => AclLevel[],
): Place {
  if (entry.isLink) return { above: [], isLink: true }
  const levels = levelsOf(entry)
  if (entry.isFolder) return { above: levels }
  const isCarried = levels.length > 0 && JSON.stringify(levels).length <= MAX_CARRIED_ACL
  return { above, acl: isCarried ? levels : undefined, size: entry.size }
}
