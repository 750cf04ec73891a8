import type { Json, QueueService, TakenItem } from 'trawld/sdk'
import { Condition } from '../../async.ts'
import type { Seeded } from '../protocol.ts'
import { ActiveItem, type ItemDeps } from './active-item.ts'
import { Bag } from './bag.ts'
import type { Deadline } from './deadline.ts'
import { EnqueueSender } from './enqueue-sender.ts'
import type { HostContext } from './host-context.ts'
import { Inbox, type TakenAssignment } from './inbox.ts'
import type { Plugin } from './plugin.ts'
import { createSharedQueue, processCall, type SharedQueue } from './queue-service.ts'
import { checkSeedResult } from './validate.ts'

export interface RepositoryHooks extends Pick<ItemDeps, 'submit'> {
  /** An item is starting, and may be one that crashed a runner. */
  starting(suspect: boolean): void
  /** The repository may have run out of items. */
  onIdle(): void
}

/** Runs the repository: its seeding, and the loop that takes and settles items. */
export class RepositoryDriver {
  readonly inbox: Inbox
  readonly #deps: ItemDeps
  readonly #queue: SharedQueue
  readonly #progress = new Condition()
  /** The deadline of the repository's own loop. */
  #loop?: Deadline
  #reportDemand?: () => void
  /** An item has run out of time, which explains why that loop then throws or hangs. */
  #timedOut = false

  constructor(
    private readonly repository: Plugin<'repository'>,
    private readonly hooks: RepositoryHooks,
    private readonly host: HostContext,
  ) {
    const { daemon } = host
    this.inbox = new Inbox(host, () => {
      this.#reportDemand?.()
      if (!this.inbox.empty) return
      hooks.onIdle()
      this.#progress.changed()
    })
    this.#deps = {
      daemon,
      repository,
      submit: hooks.submit,
      active: new Bag(),
      onTimeout: () => {
        this.#timedOut = true
      },
      pauseLoop: (wait) => this.#loop?.pauseDuring(() => wait) ?? wait,
    }
    this.#queue = createSharedQueue(daemon, this.inbox, (taken) => this.#start(taken))
  }

  seed(cursor: Json | undefined): Promise<Seeded> {
    const { repository } = this
    repository.trace(true)
    return repository.call('seed', async ({ signal }, deadline) => {
      const { queue, seeds } = this.#queueFor(deadline)
      let seeded: Seeded
      try {
        seeded = checkSeedResult(await repository.instance.seed({ queue, cursor, signal }))
      } catch (error) {
        if (cursor === undefined || Object(error).name !== 'CursorExpired') throw error
        seeded = { isExpired: true }
      }
      await deadline.pauseDuring(() => seeds.sending)
      return seeded
    })
  }

  /** The host drives `process` through the loop that a plugin would write. */
  async crawl(): Promise<void> {
    if (this.repository.instance.crawl) return this.#runOwnLoop()
    for (let taken = await this.inbox.take(); taken; taken = await this.inbox.take()) {
      void this.#process(this.#start(taken))
    }
  }

  async drain(): Promise<void> {
    this.inbox.close()
    await this.#progress.until(() => this.inbox.empty)
  }

  #start(taken: TakenAssignment): ActiveItem {
    this.hooks.starting(taken.suspect)
    return new ActiveItem(taken, this.#deps)
  }

  async #process(item: ActiveItem): Promise<void> {
    const call = processCall(item, this.#queue)
    const { instance, scope } = this.repository
    try {
      await item.settle((await scope.run(call, () => instance.process?.(item, call))) as never)
    } catch (error) {
      await item.fail(error)
    }
  }

  /** The queue of `seed` or `crawl`, whose deadline is a limit on silence, not on length. */
  #queueFor(deadline: Deadline, overrides: Partial<QueueService> = {}) {
    const { daemon } = this.host
    const seeds = new EnqueueSender(daemon)
    const methods: Omit<QueueService, 'heartbeat'> = {
      ...this.#queue,
      enqueue: (items) => seeds.enqueue(items),
      beginEvent: (name) => daemon.call('beginEvent', { name }),
      ...overrides,
    }
    const watched = Object.entries(methods).map(([name, method]) => [
      name,
      async (argument: unknown) => {
        if (deadline.ended && name === 'getNextItem') return null
        if (deadline.ended) throw new Error(`queue.${name} was called after its caller had ended`)
        return deadline.pauseDuring(() => (method as (argument: unknown) => unknown)(argument))
      },
    ])
    const queue: QueueService = {
      ...Object.fromEntries(watched),
      heartbeat: () => deadline.restart(),
    }
    return { queue, seeds }
  }

  async #runOwnLoop(): Promise<void> {
    const { inbox, repository } = this
    const { active } = this.#deps
    const getNextItem = async ({ wait = true } = {}): Promise<TakenItem | null> => {
      if (!wait) return this.#queue.getNextItem()
      let taken = inbox.takeNow()
      // The loop wants more items at once than it has batches, so those behind others must move.
      if (!taken && active.size > 0) inbox.recall()
      taken ??= await inbox.take()
      return taken && this.#start(taken)
    }
    this.#reportDemand = this.#demandReporter()
    try {
      await repository.call('crawl', async ({ signal }, deadline) => {
        const { queue, seeds } = this.#queueFor(deadline, { getNextItem })
        this.#loop = deadline
        await repository.instance.crawl?.({ queue, signal })
        await deadline.pauseDuring(() => seeds.sending)
      })
    } catch (error) {
      inbox.dismissTakers()
      // An error with items in flight is theirs, and the loop starts again for the others.
      const unsettled = [...active].filter((item) => !item.settled)
      const isLoopError = unsettled.length === 0 && !this.#timedOut
      this.#timedOut = false
      if (isLoopError) throw error
      await Promise.all(
        unsettled.map((item) => (unsettled.length > 1 ? item.blame(error) : item.fail(error))),
      )
      if (!inbox.closed) return this.#runOwnLoop()
    }
  }

  /** Tells the daemon how many batches the loop can use, and when it could add nothing more. */
  #demandReporter(): () => void {
    const { inbox } = this
    let batches = 0
    let told = ''
    return () => {
      if (inbox.waiting > 0) batches = Math.max(batches, this.#deps.active.size + inbox.waiting + 1)
      const demand = {
        batches,
        idleAfter: inbox.waiting > 0 && inbox.empty ? inbox.last : undefined,
      }
      const said = `${demand.batches} ${demand.idleAfter}`
      if (said !== told) this.host.daemon.notify('demand', demand)
      told = said
    }
  }
}
