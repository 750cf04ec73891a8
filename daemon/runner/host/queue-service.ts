import type { QueueCall, QueueService, TakenItem } from 'trawld/sdk'
import type { ToDaemon } from '../protocol.ts'
import type { ActiveItem } from './active-item.ts'
import { lazily } from './call.ts'
import type { Inbox, TakenAssignment } from './inbox.ts'

/** The methods that do not depend on who calls them. */
export type SharedQueue = Omit<QueueService, 'enqueue' | 'beginEvent' | 'heartbeat'>

/**
 * `getNextItem` here never waits: whoever calls it from `seed` or `process` could still add an
 * item, and would be waiting for themselves. A `crawl` loop gets one that does.
 */
export function createSharedQueue(
  daemon: ToDaemon,
  inbox: Inbox,
  start: (taken: TakenAssignment) => TakenItem,
): SharedQueue {
  // The daemon counts what it has handed over as in flight; what is unstarted here still waits.
  const size = async () => {
    const waiting = await daemon.call('size')
    return waiting + inbox.unstarted.length
  }
  return {
    size,
    isEmpty: async () => (await size()) === 0,
    async isEnqueued(id) {
      const waiting = await daemon.call('isEnqueued', String(id))
      return waiting || inbox.unstarted.some((item) => item.id === String(id))
    },
    async getNextItem() {
      let taken = inbox.takeNow()
      if (!taken && !inbox.closed) {
        inbox.recall()
        taken = await inbox.takeIfSent(daemon.call('takeNow'))
      }
      return taken && start(taken)
    },
    findDocuments: (ids) => daemon.call('findDocuments', ids.map(String)),
    purge: (filter) => daemon.call('purge', { filter }),
    enqueueExisting: (filter) => daemon.call('enqueueExisting', { filter }),
    removeNotInQueue: () => daemon.call('removeNotInQueue'),
    completeEvent: (name) => daemon.call('completeEvent', String(name)),
    stop() {
      inbox.close()
      return daemon.call('stop')
    },
  }
}

class ItemCall implements QueueCall {
  constructor(
    private readonly item: ActiveItem,
    private readonly shared: SharedQueue,
  ) {}

  get signal(): AbortSignal {
    return this.item.signal
  }

  get queue(): QueueService {
    return {
      enqueue: (items) => this.item.enqueue(items),
      beginEvent: (name) => this.item.beginEvent(name),
      heartbeat: () => this.item.heartbeat(),
      ...this.shared,
    }
  }
}

const queueCallWith = lazily<QueueCall>('signal', 'queue')

/** What `process` is given. */
export function processCall(item: ActiveItem, shared: SharedQueue): QueueCall {
  return queueCallWith(new ItemCall(item, shared))
}
