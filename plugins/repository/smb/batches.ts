import type { QueueService, TakenItem } from 'trawld/sdk'

const MAX_FILES = 100
const MAX_FOLDERS = 16
const MAX_BYTES = 32e6

/** The fraction of a batch that an item fills. A retry ends its batch, since it may be what timed out. */
function weightOf({ id, data, attempt, refreshed }: TakenItem): number {
  if (attempt > 1) return 1
  // A pushed file is as slow as a folder, since the folders above it are looked up.
  if (id.endsWith('/') || refreshed) return 1 / MAX_FOLDERS
  return 1 / MAX_FILES + (data?.size ?? 0) / MAX_BYTES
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

/** Works through the queue, `limit` batches at a time, since a connection costs far more than a file. */
export async function inBatches(
  queue: QueueService,
  limit: number,
  work: (batch: TakenItem[]) => Promise<void>,
): Promise<void> {
  const running = new Set<Promise<void>>()
  for (let batch = await takeBatch(queue); batch.length > 0; batch = await takeBatch(queue)) {
    const done = work(batch).then(() => void running.delete(done))
    // A failure stays in the set, and is thrown by the next wait.
    done.catch(() => {})
    running.add(done)
    if (running.size >= limit) await Promise.race(running)
  }
  await Promise.all(running)
}
