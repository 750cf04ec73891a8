import { Condition, coalesced, endsWithin } from '../async.ts'
import type { Coordinator } from '../coordinator.ts'
import type { Daemon } from '../daemon.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { TrawldError } from '../errors.ts'
import type { Launcher, RunnerProvider } from '../runner/launcher.ts'
import type { Store } from '../store/store.ts'
import { leadOf } from './backend.ts'
import { Election, restoreOf } from './election.ts'
import { type Answerer, Forwarding } from './forwarding.ts'
import { SharedLanes } from './lanes.ts'
import { LateWriteTracker } from './late-writes.ts'
import { describeAffinity, isAtPlacement } from './leader-choice.ts'
import { clusterLocks } from './locks.ts'
import type { Membership } from './membership.ts'
import { Placements } from './placements.ts'
import { affinityOf, type Location, offerOf, workHashOf } from './profile.ts'
import { ProfilePublisher } from './profile-publisher.ts'
import type { Peer } from './protocol.ts'
import { RemoteRunnerClient } from './remote-runner-client.ts'
import { RemoteRunnerServer } from './remote-runner-server.ts'

/** How long an edit waits for the others to take it up. One that is slower does so later. */
const SYNC_MS = 2000

const tagOf = (leaseId: string) => digest(leaseId)

interface PeerServices {
  runnerClient: RemoteRunnerClient
  runnerServer: RemoteRunnerServer
  forwarding: Forwarding
}

/**
 * A daemon among others. Each job has one leader, which keeps its queue and limits just as a daemon
 * that is alone does. The others lend it runners, and take over if it goes.
 */
export class Cluster implements Coordinator {
  readonly lanes: SharedLanes
  readonly lock: Coordinator['lock']
  readonly placements: Placements
  readonly peerServices = new Map<string, PeerServices>()
  publisher!: ProfilePublisher
  #daemon!: Daemon
  readonly #election: Election
  readonly #lateWrites: LateWriteTracker
  readonly #elected = new Condition()
  readonly #workHashes = new WeakMap<ResolvedJob, string>()
  /** The last `sync` that another daemon asked for. What it asks afterwards waits for that. */
  #syncing: Promise<void> = Promise.resolve()
  #noticesMayBeOwed = false

  constructor(
    readonly membership: Membership,
    private readonly store: Store,
    readonly launcher: Launcher,
  ) {
    this.lanes = new SharedLanes(membership)
    this.lock = clusterLocks(membership)
    this.placements = new Placements(store)
    this.#election = new Election(membership, this.placements)
    this.#lateWrites = new LateWriteTracker(membership.clock)
    launcher.listeners.add((runner, { job }) => job && this.#lateWrites.watch(runner, job))
  }

  async start(daemon: Daemon, location: Location, answer: Answerer): Promise<void> {
    this.#daemon = daemon
    this.publisher = new ProfilePublisher(daemon, this.membership, location)
    daemon.listeners.add(this.wake)
    daemon.catalog.listeners.add(this.wake)
    daemon.events.listeners.add((event) => {
      for (const { rpc } of this.membership.peers) rpc.notify('remoteEvent', event)
    })
    await this.membership.start({
      joined: () => this.#sync(),
      peerAdded: (peer) => this.#addPeer(peer, answer),
      membersChanged: () => this.#membersChanged(),
      lost: () => this.#dropEverything(),
    })
  }

  /** From now on it leads jobs, and lends runners. */
  async serve(url: string): Promise<void> {
    this.publisher.serve(url)
    await this.#elect()
  }

  /** Has the leaders take back their work, and waits up to `graceMs` for the items in flight. */
  async leave(graceMs: number): Promise<void> {
    await this.publisher.leave().catch(() => {})
    const runnerServers = [...this.peerServices.values()].map(({ runnerServer }) => runnerServer)
    const lent = runnerServers.flatMap(({ runners }) => runners.map(({ ended }) => ended))
    await endsWithin(this.membership.clock, graceMs, Promise.all(lent))
    this.#lateWrites.record(runnerServers.flatMap(({ runners }) => runners))
    await Promise.all(runnerServers.map((runnerServer) => runnerServer.withdraw()))
    await this.#lateWrites.save(this.store).catch(() => {})
    for (const job of this.#lateWrites.jobs) {
      this.#daemon.log.warn(
        { job },
        `A write may have landed late; run: trawld job redeliver ${job}`,
      )
    }
  }

  get name(): string {
    return this.publisher.name
  }

  get tag(): string {
    return tagOf(this.membership.lease.id)
  }

  leads(job: string): boolean {
    return this.#election.led.has(job)
  }

  obstacle(job: string, steps?: ResolvedStep[]): TrawldError | undefined {
    const { location } = this.publisher
    const offer = steps
      ? { affinity: affinityOf(steps, location.baseDir) }
      : this.publisher.offerFor(job)
    const placement = this.placements.of(job)
    if (!offer || !placement || isAtPlacement(location, offer, placement)) return undefined
    const remedy = `start one there, or move the job with: trawld job move ${job}`
    const message = `${describeAffinity(offer, placement)}, where no daemon can run it; ${remedy}`
    return new TrawldError('job_elsewhere', message)
  }

  remoteProviders(job: string, resolved: ResolvedJob): RunnerProvider[] {
    const { baseDir } = this.#daemon.definitions.config
    const workHash = this.#workHashes.get(resolved) ?? workHashOf(resolved, baseDir)
    this.#workHashes.set(resolved, workHash)
    return this.membership.members.flatMap(({ id, profile }) => {
      const offer = offerOf(profile, job)
      if (!profile?.url || profile.leaving || offer?.workHash !== workHash) return []
      if (!isAtPlacement(profile, offer, this.placements.of(job))) return []
      return (
        this.peerServices.get(id)?.runnerClient.providerFor({
          job,
          workHash,
          attachmentsHash: resolved.attachmentsHash,
        }) ?? []
      )
    })
  }

  sendsNotice(tag: string, job: string): boolean {
    const { members, lease } = this.membership
    if (members.some(({ id }) => tagOf(id) === tag)) return false
    // The notice of a job's deletion outlives the job.
    const successor = this.membership.holderOf(leadOf(job)) ?? members[0]
    return (
      this.leads(job) || (!this.#daemon.definitions.jobs.has(job) && successor?.id === lease.id)
    )
  }

  async editing(edit: () => Promise<void>, jobs: string[]): Promise<void> {
    const unlock = await this.lock('definitions')
    const { lease } = this.membership
    try {
      await this.#daemon.reread()
      await lease.claim(Object.fromEntries(jobs.map((job) => [restoreOf(job), true])))
      for (const job of jobs) this.publisher.wanted.set(job, true)
      await this.#elected.until(() => lease.lost.aborted || jobs.every((job) => this.leads(job)))
      await edit()
    } finally {
      await lease.release(jobs.map(restoreOf)).finally(unlock)
    }
    await this.#broadcastChange()
  }

  broadcastChange(): void {
    this.#broadcastChange().catch(this.#startAfresh)
  }

  /** Lets a command, which does not serve, lead the job. */
  async offer(job: string, toChange: boolean): Promise<void> {
    const { wanted } = this.publisher
    if (wanted.get(job) || wanted.get(job) === toChange) return
    wanted.set(job, toChange)
    await this.#elect()
  }

  /** Ties a job to where this daemon is. */
  async moveHere(job: string): Promise<void> {
    await this.placements.set([job], this.publisher.location)
    await this.#broadcastChange()
  }

  /** Has it look again at what it should offer and lead. */
  readonly wake = (): void => {
    this.#elect().catch(this.#startAfresh)
  }

  /** Half done, a change of leaders would leave a job with none, so it starts afresh. */
  readonly #startAfresh = (error: unknown): void => this.membership.lease.lose(error)

  readonly #elect = coalesced(async () => {
    const { publisher, membership } = this
    if (publisher.leaving || membership.members.length === 0) return
    await this.#lateWrites.save(this.store)
    await this.#placeNewJobs()
    await publisher.publish()

    const { led } = this.#election
    const before = led.size
    const candidates = [...publisher.offers.map(([job]) => job), ...publisher.wanted.keys()]
    await this.#election.elect(this.#daemon, new Set(candidates))
    this.#elected.changed()
    const { outbox } = this.#daemon.events
    if (outbox.resumed && (this.#noticesMayBeOwed || led.size !== before)) {
      this.#noticesMayBeOwed = false
      await outbox.resume()
    }
  })

  /** A job that uses local files stays with the first daemon to serve it or change it. */
  async #placeNewJobs(): Promise<void> {
    const { offers, url, wanted } = this.publisher
    const local = offers.filter(([job, { affinity }]) => affinity && (url || wanted.get(job)))
    const unplaced = () => local.map(([job]) => job).filter((job) => !this.placements.of(job))
    if (unplaced().length === 0) return
    const unlock = await this.lock('placements')
    try {
      await this.placements.reread()
      await this.placements.set(unplaced(), this.publisher.location)
    } finally {
      unlock()
    }
    for (const { rpc } of this.membership.peers) rpc.notify('sync')
  }

  async #sync(): Promise<void> {
    await this.placements.reread()
    await this.#daemon.reread()
    for (const job of this.#daemon.jobs.values()) {
      const mayBeReplaced = this.#daemon.definitions.renamed.has(job.name)
      if (job.problem || this.obstacle(job.name) || mayBeReplaced) job.update()
    }
    await this.#elect()
  }

  async #broadcastChange(): Promise<void> {
    await this.#sync()
    const synced = this.membership.peers.map(({ rpc }) => rpc.call('sync'))
    await endsWithin(this.membership.clock, SYNC_MS, Promise.allSettled(synced))
  }

  #addPeer(peer: Peer, answer: Answerer): void {
    const { id, rpc, broken } = peer
    const daemon = this.#daemon
    rpc.handle({
      sync: () => {
        this.#syncing = this.#sync().catch(this.#startAfresh)
        return this.#syncing
      },
      remoteEvent(event) {
        for (const listener of daemon.events.remoteListeners) listener(event)
      },
      countRunners: () => this.launcher.runners,
    })
    const runnerServer = new RemoteRunnerServer(peer, daemon)
    const forwarding = new Forwarding(peer, (...asked) =>
      this.#syncing.then(() => answer(...asked)),
    )
    this.peerServices.set(id, {
      runnerClient: new RemoteRunnerClient(peer, daemon.clock),
      runnerServer,
      forwarding,
    })
    broken.addEventListener('abort', () => {
      this.peerServices.delete(id)
      this.#noticesMayBeOwed = true
      this.#lateWrites.record(runnerServer.runners)
      void runnerServer.withdraw()
      // It may have stored an edit, and died before it could say so.
      this.#sync().catch(this.#startAfresh)
    })
  }

  #membersChanged(): void {
    this.wake()
    this.lanes.admit()
    for (const job of this.#daemon.jobs.values()) job.activeRun?.pool.updateProviders()
  }

  /** As if it had been killed: its runs go on from their last commits, under whoever leads them next. */
  async #dropEverything(): Promise<void> {
    this.#election.led.clear()
    this.#elected.changed()
    this.#lateWrites.record()
    await Promise.all([
      this.#daemon.setAside([...this.#daemon.jobs.keys()]),
      this.launcher.killAll(),
    ])
  }
}
