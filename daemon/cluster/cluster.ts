import { Condition, coalesced, endsWithin } from '../async.ts'
import { systemClock } from '../clock.ts'
import type { Company } from '../coordinator.ts'
import type { Daemon } from '../daemon.ts'
import type { Recipe } from '../definitions/resolve-job.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { TrawldError } from '../errors.ts'
import type { ProcessLauncher } from '../runner/process-launcher.ts'
import type { Site } from '../runner/protocol.ts'
import type { Store } from '../store/store.ts'
import { Leadership, restoreOf } from './election.ts'
import { type Answerer, Forwarding } from './forwarding.ts'
import { SharedLanes } from './lanes.ts'
import { Unsettled } from './late-writes.ts'
import { describeTie, isAtAnchor } from './leader-choice.ts'
import { clusterLocks } from './locks.ts'
import type { Membership } from './membership.ts'
import { Anchors } from './placements.ts'
import { claim, leadOf, release } from './postgres/claims.ts'
import { type Location, offerOf, tieOf, workOf } from './profile.ts'
import { Presence } from './profile-publisher.ts'
import type { Link } from './protocol.ts'
import { Borrowing } from './remote-runner-client.ts'
import { Lending } from './remote-runner-server.ts'

/** How long an edit waits for the others to take it up. One that is slower does so later. */
const SYNC_MS = 2000

const tagOf = (seatId: string) => digest(seatId)

interface Neighbour {
  borrowing: Borrowing
  lending: Lending
  forwarding: Forwarding
}

/**
 * A daemon among others. Each job has one leader, which keeps its queue and limits just as a daemon
 * that is alone does. The others lend it runners, and take over if it goes.
 */
export class Cluster implements Company {
  readonly lanes: SharedLanes
  readonly lock: Company['lock']
  readonly anchors: Anchors
  readonly neighbours = new Map<string, Neighbour>()
  presence!: Presence
  #daemon!: Daemon
  readonly #leadership: Leadership
  readonly #unsettled = new Unsettled()
  readonly #steered = new Condition()
  readonly #works = new WeakMap<Recipe, string>()
  /** The last `sync` that another daemon asked for. What it asks afterwards waits for that. */
  #syncing: Promise<void> = Promise.resolve()
  #noticesMayBeOwed = false

  constructor(
    readonly membership: Membership,
    private readonly store: Store,
    private readonly launcher: ProcessLauncher,
  ) {
    this.lanes = new SharedLanes(membership)
    this.lock = clusterLocks(membership)
    this.anchors = new Anchors(store)
    this.#leadership = new Leadership(membership, this.anchors)
    launcher.onLaunch = (runner, { job }) => job && this.#unsettled.watch(runner, job)
  }

  async start(daemon: Daemon, location: Location, answer: Answerer): Promise<void> {
    this.#daemon = daemon
    this.presence = new Presence(daemon, this.membership, location)
    daemon.listeners.add(this.wake)
    daemon.catalog.listeners.add(this.wake)
    daemon.herald.listeners.add((event) => {
      for (const { peer } of this.membership.links) peer.tell('overhear', event)
    })
    await this.membership.start({
      seated: () => this.#sync(),
      linked: (link) => this.#meet(link, answer),
      rosterChanged: () => this.#rosterChanged(),
      lost: () => this.#dropEverything(),
    })
  }

  /** From now on it leads jobs, and lends runners. */
  async serve(url: string): Promise<void> {
    this.presence.url = url
    await this.#steer()
  }

  /** Has the leaders take back their work, and waits up to `graceMs` for the items in flight. */
  async leave(graceMs: number): Promise<void> {
    this.presence.leaving = true
    await this.presence.publish().catch(() => {})
    const lendings = [...this.neighbours.values()].map(({ lending }) => lending)
    const lent = lendings.flatMap(({ runners }) => runners.map(({ ended }) => ended))
    await endsWithin(systemClock, graceMs, Promise.all(lent))
    await Promise.all(lendings.map((lending) => lending.withdraw()))
    await this.#unsettled.save(this.store).catch(() => {})
    for (const job of this.#unsettled.jobs) {
      this.#daemon.log.warn(
        { job },
        `A write may have landed late; run: trawld job redeliver ${job}`,
      )
    }
  }

  get name(): string {
    return this.presence.name
  }

  get tag(): string {
    return tagOf(this.membership.seat.id)
  }

  leads(job: string): boolean {
    return this.#leadership.led.has(job)
  }

  obstacle(job: string, steps?: ResolvedStep[]): TrawldError | undefined {
    const { location } = this.presence
    const offer = steps ? { tie: tieOf(steps, location.baseDir) } : this.presence.offerFor(job)
    const anchor = this.anchors.of(job)
    if (!offer || !anchor || isAtAnchor(location, offer, anchor)) return undefined
    const remedy = `start one there, or move the job with: trawld job move ${job}`
    const message = `${describeTie(offer, anchor)}, where no daemon can run it; ${remedy}`
    return new TrawldError('job_elsewhere', message)
  }

  lenders(job: string, recipe: Recipe): Site[] {
    const { baseDir } = this.#daemon.definitions.config
    const work = this.#works.get(recipe) ?? workOf(recipe, baseDir)
    this.#works.set(recipe, work)
    return this.membership.roster.flatMap(({ id, profile }) => {
      const offer = offerOf(profile, job)
      if (!profile?.url || profile.leaving || offer?.work !== work) return []
      if (!isAtAnchor(profile, offer, this.anchors.of(job))) return []
      return (
        this.neighbours.get(id)?.borrowing.siteFor({ job, work, attached: recipe.attached }) ?? []
      )
    })
  }

  inherits(tag: string, job: string): boolean {
    const { roster, seat } = this.membership
    if (roster.some(({ id }) => tagOf(id) === tag)) return false
    // The notice of a job's deletion outlives the job.
    const heir = this.membership.holderOf(leadOf(job)) ?? roster[0]
    return this.leads(job) || (!this.#daemon.definitions.jobs.has(job) && heir?.id === seat.id)
  }

  async editing(edit: () => Promise<void>, jobs: string[]): Promise<void> {
    const unlock = await this.lock('definitions')
    const { seat } = this.membership
    try {
      await this.#daemon.reread()
      await claim(seat, Object.fromEntries(jobs.map((job) => [restoreOf(job), true])))
      for (const job of jobs) this.presence.wanted.set(job, true)
      await this.#steered.until(() => seat.lost.aborted || jobs.every((job) => this.leads(job)))
      await edit()
    } finally {
      await release(seat, jobs.map(restoreOf)).finally(unlock)
    }
    await this.#announce()
  }

  announce(): void {
    this.#announce().catch(this.#startAfresh)
  }

  /** For a command: stands as a leader of the job. */
  async offer(job: string, toChange: boolean): Promise<void> {
    const { wanted } = this.presence
    if (wanted.get(job) || wanted.get(job) === toChange) return
    wanted.set(job, toChange)
    await this.#steer()
  }

  /** Ties a job to where this daemon is. */
  async moveHere(job: string): Promise<void> {
    await this.anchors.set([job], this.presence.location)
    await this.#announce()
  }

  /** Has it look again at what it should offer and lead. */
  readonly wake = (): void => {
    this.#steer().catch(this.#startAfresh)
  }

  /** Half done, a change of leaders would leave a job with none, so it starts afresh. */
  readonly #startAfresh = (error: unknown): void => this.membership.seat.lose(error)

  readonly #steer = coalesced(async () => {
    const { presence, membership } = this
    if (presence.leaving || membership.roster.length === 0) return
    await this.#unsettled.save(this.store)
    await this.#anchorNewJobs()
    await presence.publish()

    const { led } = this.#leadership
    const before = led.size
    const candidates = [...presence.offers.map(([job]) => job), ...presence.wanted.keys()]
    await this.#leadership.steer(this.#daemon, new Set(candidates))
    this.#steered.changed()
    const { outbox } = this.#daemon.herald
    if (outbox.resumed && (this.#noticesMayBeOwed || led.size !== before)) {
      this.#noticesMayBeOwed = false
      await outbox.resume()
    }
  })

  /** A job that uses local files stays with the first daemon to serve it or change it. */
  async #anchorNewJobs(): Promise<void> {
    const { offers, url, wanted } = this.presence
    const tied = offers.filter(([job, { tie }]) => tie && (url || wanted.get(job)))
    const adrift = () => tied.map(([job]) => job).filter((job) => !this.anchors.of(job))
    if (adrift().length === 0) return
    const unlock = await this.lock('anchors')
    try {
      await this.anchors.reread()
      await this.anchors.set(adrift(), this.presence.location)
    } finally {
      unlock()
    }
    for (const { peer } of this.membership.links) peer.tell('sync')
  }

  async #sync(): Promise<void> {
    await this.anchors.reread()
    await this.#daemon.reread()
    for (const job of this.#daemon.jobs.values()) {
      const mayBeReplaced = this.#daemon.definitions.renamed.has(job.name)
      if (job.cookbook.problem || this.obstacle(job.name) || mayBeReplaced) job.update()
    }
    await this.#steer()
  }

  async #announce(): Promise<void> {
    await this.#sync()
    const synced = this.membership.links.map(({ peer }) => peer.call('sync'))
    await endsWithin(systemClock, SYNC_MS, Promise.allSettled(synced))
  }

  #meet(link: Link, answer: Answerer): void {
    const { id, peer, broken } = link
    const daemon = this.#daemon
    peer.handlers = {
      sync: () => {
        this.#syncing = this.#sync().catch(this.#startAfresh)
        return this.#syncing
      },
      overhear(event) {
        for (const listener of daemon.herald.overhearers) listener(event)
      },
      countRunners: () => this.launcher.runners,
    }
    const lending = new Lending(link, daemon)
    const forwarding = new Forwarding(link, (...asked) =>
      this.#syncing.then(() => answer(...asked)),
    )
    this.neighbours.set(id, { borrowing: new Borrowing(link), lending, forwarding })
    broken.addEventListener('abort', () => {
      this.neighbours.delete(id)
      this.#noticesMayBeOwed = true
      this.#unsettled.doubt(lending.runners)
      void lending.withdraw()
      // It may have stored an edit, and died before it could say so.
      this.#sync().catch(this.#startAfresh)
    })
  }

  #rosterChanged(): void {
    this.wake()
    this.lanes.admit()
    for (const job of this.#daemon.jobs.values()) job.execution?.reviewLenders()
  }

  /** As if it had been killed: its runs go on from their last commits, under whoever leads them next. */
  async #dropEverything(): Promise<void> {
    this.#leadership.led.clear()
    this.#steered.changed()
    this.#unsettled.doubt()
    await Promise.all([
      this.#daemon.setAside([...this.#daemon.jobs.keys()]),
      this.launcher.killAll(),
    ])
  }
}
