import type { QueueApi } from '../runner/protocol.ts'
import { findDocuments } from '../sync/dependencies.ts'
import type { Run } from './run.ts'
import type { RunnerHandle } from './runner-handle.ts'

/** Answers one runner's calls about the queue. */
export function queueHandlers(handle: RunnerHandle, run: Run): QueueApi {
  const { queue, pool, writer, clock, scrub, fail } = run
  const { dispatcher, locks } = queue
  /** The runner goes on as if this had been stored, so the run must fail if it was not. */
  const orFail = <T>(work: Promise<T>): Promise<T> => {
    work.catch(fail)
    return work
  }
  const setFlag = (flag: 'stopped' | 'listedAll') =>
    orFail(
      writer.commit((tx) => {
        tx.run[flag] = true
      }),
    )
  return {
    enqueue: ({ items, seq }) => orFail(queue.enqueue(items, seq)),
    link: ({ items, seq }) => void orFail(queue.enqueue(items, seq, false)),
    intend: (intents) => orFail(queue.intend(intents)),
    settle(results) {
      for (const { failure, found, wrote } of results) {
        if (failure) failure.reason = scrub(failure.reason)
        if (found?.reason) found.reason = scrub(found.reason)
        if (found?.warning) found.warning = scrub(found.warning)
        if (wrote) pool.noteProgress()
      }
      void orFail(queue.settle(results))
    },
    giveBack: ({ id, seqs }) => dispatcher.batchShortened(handle, id, seqs),
    batchEnded: (id) => dispatcher.batchEnded(handle, id),
    demand({ batches, idleAfter }) {
      handle.setDemand(batches, idleAfter)
      dispatcher.wake()
      queue.progress.changed()
    },
    takeNow: () => orFail(queue.takeNow(handle)),
    purge: ({ filter }) => orFail(queue.purge(filter)),
    size: () => queue.size(),
    isEnqueued: (id) => queue.isEnqueued(id),
    findDocuments: (ids) => findDocuments(writer, ids),
    enqueueExisting: ({ filter }) => orFail(queue.enqueueExisting(filter)),
    removeNotInQueue: () => setFlag('listedAll'),
    stop: async () => void (await Promise.all([setFlag('stopped'), queue.stop()])),
    beginEvent: ({ name, seq }) =>
      // An item that has timed out will never settle again, so nothing would release its lock.
      (seq === undefined || dispatcher.inFlight.has(seq)) &&
      locks.begin(name, { runner: handle, seq }),
    completeEvent: (name) => locks.release((_, held) => held === name),
    parents: (seq) => queue.parents(seq),
    throttle: ({ bin, rate }) => queue.bookRequest(bin, rate) - clock.now(),
    failRun: fail,
    stuck(reason) {
      pool.backOff({ reason, verdict: 'retry' })
      handle.kill()
    },
  }
}
