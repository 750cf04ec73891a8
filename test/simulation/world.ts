import { digest } from '../../daemon/digest.ts'
import type { Random } from './random.ts'

export interface Edge {
  to: string
  data?: number
  linkType?: string
  /** It has been there since the last healthy run, or stands in for one that has. */
  stable?: boolean
}

export interface Page {
  kind: 'document' | 'container' | 'skipped' | 'dropped' | 'half-dropped' | 'gone'
  text: number
  /** 0 means that it is not split. */
  parts: number
  reader?: string
  /** It has the text that all such pages have, in earnest. */
  alike?: boolean
  links: Edge[]
}

const KINDS: Page['kind'][] = ['container', 'skipped', 'dropped', 'half-dropped', 'gone']

/**
 * The source, and what a fresh crawl of it would give. It shares no code with the sync rules.
 * With `feed` it is tickets with attachments and a change log; otherwise it is a linked site.
 */
export class World {
  readonly pages = new Map<string, Page>()
  seeds: Edge[] = []
  /** The ids of changed tickets, in order. A cursor is a length of this. */
  readonly changes: string[] = []
  readonly everAlike = new Set<string>()
  /** Seeds that were enqueued through the API. */
  pinned: string[] = []
  /** Pages that have been the same kind, with the same reader, since the last healthy run. */
  #steady = new Set<string>()
  readonly #seedChance: number

  constructor(
    private readonly random: Random,
    readonly feed: boolean,
    readonly maxHops?: number | Record<string, number>,
    /** An attachment goes on answering once nothing links to it. */
    readonly lingering = false,
  ) {
    const size = 3 + random.below(random.pick([10, 10, 20]))
    // Many seeds, as from a sitemap, let an outage show on many pages.
    this.#seedChance = feed ? 50 : random.pick([10, 40])
    for (let count = 0; count < size; count++) this.#grow()
    if (!feed) this.#addFoldersAndDetours()
    for (let count = 0; count < size; count++) this.edit()
  }

  /**
   * Putting a page back as it was brings its old version back too. A document's version covers
   * those on its links; a folder's does not.
   */
  version(id: string): string {
    const page = this.pages.get(id)
    const links = page?.links.map(({ stable: _, ...edge }) => ({
      ...edge,
      version: page.kind === 'container' && !this.feed ? undefined : this.linkVersion(edge.to),
    }))
    return digest({ ...page, links })
  }

  linkVersion(id: string): string | undefined {
    return this.pages.get(id)?.links.length === 0 ? this.version(id) : undefined
  }

  textOf(id: string, carried: unknown[]): string {
    const { alike, text } = this.pages.get(id) as Page
    return alike ? 'alike' : `${id} ${text} ${carried}`
  }

  edit(): void {
    const { random } = this
    const id = random.pick([...this.pages.keys()])
    const page = this.pages.get(id) as Page
    const edits = [
      () => this.#grow(),
      () => Object.assign(page, { text: random.below(3) }),
      () => Object.assign(page, { parts: random.below(4) }),
      () => this.#unsteady(id, { reader: random.pick(['ann', 'bob']) }),
      () => this.#unsteady(id, { kind: random.chance(50) ? 'document' : random.pick(KINDS) }),
      () => this.#unlink(page),
      () => this.#makeAlike(),
      ...(this.feed
        ? [() => this.#share(id)]
        : [
            () => this.#link(page, random.pick([...this.pages.keys()])),
            () => this.#insertHub(page),
            () => this.#toggleSeed(id),
            () => this.#moveLink(page),
          ]),
    ]
    random.pick(edits)()
    if (page.kind === 'gone') while (page.links.length > 0) this.#unlink(page)
    if (this.feed) this.#touch(id)
  }

  /** The outputs now match the source, so everything in it must stay until it is edited away. */
  markHealthy(): void {
    this.#steady = new Set(this.pages.keys())
    for (const edge of [...this.seeds, ...[...this.pages.values()].flatMap(({ links }) => links)]) {
      edge.stable = true
    }
  }

  /** Whether a document has been in the source all the time since `markHealthy`. */
  isSteady(id: string): boolean {
    return this.pages.get(id)?.kind === 'document' && this.#steady.has(id)
  }

  /** Whether it has also been reachable all that time. */
  isProtected(id: string): boolean {
    return this.isSteady(id) && this.#reach(this.seeds, ({ stable }) => stable === true).has(id)
  }

  unprotect(id: string): void {
    this.#steady.delete(id)
  }

  /** The page has said something untrue, and nothing could tell. */
  excuse(id: string): void {
    this.unprotect(id)
    for (const edge of this.pages.get(id)?.links ?? []) edge.stable = false
  }

  /** Each reachable page, with the data that its parents carry down, ordered by parent. */
  reachable(): Map<string, unknown[]> {
    const seeds = [...this.seeds, ...this.pinned.map((to) => ({ to }))]
    const reached = [...this.#reach(seeds, () => true)].sort()
    const dataFor = (id: string) =>
      reached.flatMap((from) => this.#linksOf(from).find(({ to }) => to === id)?.data ?? [])
    return new Map(reached.map((id) => [id, dataFor(id)]))
  }

  #linksOf(id: string): Edge[] {
    const page = this.pages.get(id) as Page
    return page.kind === 'gone' ? [] : page.links
  }

  /** Relaxes the distances for each link type until nothing changes. */
  #reach(seeds: Edge[], usable: (edge: Edge) => boolean): Set<string> {
    const { maxHops = {} } = this
    const limits = Object.entries(typeof maxHops === 'number' ? { all: maxHops } : maxHops)
    const within = (hops: number[]) => limits.every(([, limit], index) => hops[index] <= limit)
    const best = new Map(seeds.filter(usable).map(({ to }) => [to, limits.map(() => 0)]))
    for (let before = ''; before !== JSON.stringify([...best]); ) {
      before = JSON.stringify([...best])
      for (const [from, hops] of best) {
        for (const edge of within(hops) ? this.#linksOf(from).filter(usable) : []) {
          const { to, linkType = 'link' } = edge
          const cost = (type: string) =>
            Number(linkType !== 'redirect' && (type === 'all' || type === linkType))
          const known = best.get(to)
          best.set(
            to,
            limits.map(([type], index) => Math.min(hops[index] + cost(type), known?.[index] ?? 99)),
          )
        }
      }
    }
    return new Set([...best].filter(([, hops]) => within(hops)).map(([id]) => id))
  }

  #add(prefix: string): string {
    const id = `${prefix}p${this.pages.size}`
    this.pages.set(id, { kind: 'document', text: 0, parts: this.random.below(3), links: [] })
    return id
  }

  #grow(): void {
    const parents = [...this.pages].filter(([id, { kind }]) => kind !== 'gone' && this.#mayLink(id))
    if (parents.length === 0 || this.random.chance(this.#seedChance)) {
      const id = this.#add('')
      this.seeds.push({ to: id })
      this.changes.push(id)
      return
    }
    const [from, parent] = this.random.pick(parents)
    const id = this.#add(this.feed ? `${from}/` : '')
    this.#link(parent, id)
    if (this.feed) this.#touch(id)
  }

  #addFoldersAndDetours(): void {
    const { random } = this
    for (const page of this.pages.values()) {
      if (page.links.length > 0 && random.chance(25)) page.kind = 'container'
      if (this.maxHops !== undefined && random.chance(50)) {
        this.#link(page, random.pick([...this.pages.keys()]))
      }
    }
  }

  /** Only an attachment that outlives its ticket has any of its own. */
  #mayLink(id: string): boolean {
    return this.lingering || !id.includes('/')
  }

  #share(id: string): void {
    const page = this.pages.get(id) as Page
    const attachments = [...this.pages.keys()].filter((other) => other.includes('/'))
    if (this.lingering && attachments.length > 0) this.#link(page, this.random.pick(attachments))
  }

  #moveLink(page: Page): void {
    const edge = page.links.pop()
    if (edge)
      this.#link(
        this.random.pick(
          [...this.pages.values()].filter(({ kind }) => kind !== 'gone').concat(page),
        ),
        edge.to,
      )
  }

  #makeAlike(): void {
    const alike = this.random.chance(12)
    for (const [id, page] of this.pages) {
      if (!this.random.chance(50)) continue
      page.alike = alike
      if (alike) this.everAlike.add(id)
      if (this.feed) this.#touch(id)
    }
  }

  #link(page: Page, to: string): void {
    const { random } = this
    const data = random.chance(30) ? 1 + random.below(3) : undefined
    const known = page.links.find((edge) => edge.to === to)
    if (known) known.data = data
    else {
      page.links.push({
        to,
        data,
        linkType: random.pick([undefined, undefined, 'other', 'redirect']),
      })
    }
  }

  #unlink(page: Page): void {
    const [edge] = page.links.splice(this.random.below(page.links.length || 1), 1)
    if (edge && this.feed && !this.lingering) this.#unsteady(edge.to, { kind: 'gone' })
  }

  /** A page now reaches its child through a new one. The child was never out of reach. */
  #insertHub(page: Page): void {
    const edge = page.links[0]
    if (!edge || this.maxHops !== undefined) return
    const hub = this.#add('')
    this.pages.get(hub)?.links.push({ ...edge })
    page.links[0] = { to: hub, stable: edge.stable }
  }

  #toggleSeed(id: string): void {
    const others = this.seeds.filter(({ to }) => to !== id)
    if (others.length === this.seeds.length) this.seeds.push({ to: id })
    else if (others.length > 0) this.seeds = others
  }

  #unsteady(id: string, changes: Partial<Page>): void {
    const page = this.pages.get(id) as Page
    // An attachment exists exactly as long as its ticket lists it.
    const ticket = this.pages.get(id.split('/')[0]) as Page
    const isListed = this.#mayLink(id) || ticket.links.some(({ to }) => to === id)
    Object.assign(page, changes, !isListed && { kind: 'gone' })
    this.#steady.delete(id)
  }

  /** A change to an attachment is a change to all that it hangs from. */
  #touch(id: string): void {
    const touched = new Set([id])
    for (const child of touched) {
      for (const [parent, { links }] of this.pages) {
        if (links.some(({ to }) => to === child)) touched.add(parent)
      }
    }
    for (const one of touched) {
      if (one !== id) (this.pages.get(one) as Page).text += 10
      if (!one.includes('/')) this.changes.push(one)
    }
  }
}
