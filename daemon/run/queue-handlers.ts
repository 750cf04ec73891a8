import type { Clock } from '../clock.ts'
import type { RunQueue } from '../queue/queue.ts'
import type { QueueApi, ServicesApi } from '../runner/protocol.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { RunnerHandle } from './runner-handle.ts'

export interface QueueApiOptions {
  queue: RunQueue
  writer: JobWriter
  clock: Clock
  scrub(text: string): string
  /** Fails the run. */
  fail(error: unknown): void
  stuck(member: RunnerHandle, reason: string): void
  /** A write has gone through. */
  wrote(): void
}

/** Answers one runner's calls about the queue. */
export function queueApiFor(
  member: RunnerHandle,
  options: QueueApiOptions,
): QueueApi & Pick<ServicesApi, 'throttle'> {
  const { queue, writer, clock, scrub, fail } = options
  const { dispatcher, locks } = queue
  /** A commit that fails has lost something that the runner took as said, so the run cannot go on. */
  const vital = <T>(work: Promise<T>): Promise<T> => {
    work.catch(fail)
    return work
  }
  const mark = (flag: 'stopped' | 'listedAll') =>
    vital(
      writer.commit(({ run }) => {
        run[flag] = true
      }),
    )
  return {
    enqueue: ({ items, seq }) => vital(queue.enqueue(items, seq)),
    link: ({ items, seq }) => void vital(queue.enqueue(items, seq, false)),
    intend: (intents) => vital(queue.intend(intents)),
    settle(results) {
      for (const { failure, found, wrote } of results) {
        if (failure) failure.reason = scrub(failure.reason)
        if (found?.reason) found.reason = scrub(found.reason)
        if (wrote) options.wrote()
      }
      void vital(queue.settle(results))
    },
    giveBack: ({ id, seqs }) => dispatcher.batchShortened(member, id, seqs),
    batchEnded: (id) => dispatcher.batchEnded(member, id),
    demand({ batches, idleAfter }) {
      if (member.crawling && !member.retiring) member.capacity = batches
      member.idleAfter = idleAfter
      dispatcher.wake()
      queue.progress.changed()
    },
    takeNow: () => vital(queue.takeNow(member)),
    purge: ({ filter }) => vital(queue.purge(filter)),
    size: () => queue.size(),
    isEnqueued: (id) => queue.isEnqueued(id),
    enqueueExisting: ({ filter }) => vital(queue.enqueueExisting(filter)),
    removeNotInQueue: () => mark('listedAll'),
    stop: async () => void (await Promise.all([mark('stopped'), queue.stop()])),
    beginEvent: ({ name, seq }) =>
      // An item that has timed out will never settle again, so nothing would release its lock.
      (seq === undefined || dispatcher.inFlight.has(seq)) &&
      locks.begin(name, { runner: member, seq }),
    completeEvent: (name) => locks.release((_, held) => held === name),
    parents: (seq) => queue.parents(seq),
    throttle: ({ bin, rate }) => queue.bookRequest(bin, rate) - clock.now(),
    failRun: fail,
    stuck: (reason) => options.stuck(member, reason),
  }
}
