import type { QueueService, TakenItem } from 'trawld/sdk'

const MOST_FILES = 100
const MOST_FOLDERS = 16
const MOST_BYTES = 32e6

/** The share of a batch that an item fills. Those that failed are kept apart, since one may be the slow one. */
function weightOf({ id, data, attempt, refreshed }: TakenItem): number {
  if (attempt > 1) return 1
  // A pushed file is as slow as a folder, since the folders above it are looked up.
  if (id.endsWith('/') || refreshed) return 1 / MOST_FOLDERS
  return 1 / MOST_FILES + (data?.size ?? 0) / MOST_BYTES
}

async function takeBatch(queue: QueueService): Promise<TakenItem[]> {
  const batch: TakenItem[] = []
  for (let weight = 0; weight < 1; ) {
    const item = await queue.getNextItem({ wait: batch.length === 0 })
    if (!item) break
    batch.push(item)
    weight += weightOf(item)
  }
  return batch
}

/** Works through the queue, `most` batches at a time, since a connection costs far more than a file. */
export async function inBatches(
  queue: QueueService,
  most: number,
  work: (batch: TakenItem[]) => Promise<void>,
): Promise<void> {
  const running = new Set<Promise<void>>()
  for (let batch = await takeBatch(queue); batch.length > 0; batch = await takeBatch(queue)) {
    const done = work(batch).then(() => void running.delete(done))
    // A failure stays in the set, and is thrown by the next wait.
    done.catch(() => {})
    running.add(done)
    if (running.size >= most) await Promise.race(running)
  }
  await Promise.all(running)
}
