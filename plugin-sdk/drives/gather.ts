import { batchesOf } from '../output/batches.ts'

const AT_ONCE = 10

/**
 * Asks about a few at a time, since one by one is slow and the services limit bursts. An answer that
 * is a list is flattened, as by `flatMap`.
 */
export async function gather<In, Out>(
  all: In[],
  ask: (one: In) => Promise<Out | Out[]>,
  heartbeat?: () => void,
): Promise<Out[]> {
  const answers: (Out | Out[])[] = []
  for (const batch of batchesOf(all, AT_ONCE, () => 1)) {
    answers.push(...(await Promise.all(batch.map(ask))))
    heartbeat?.()
  }
  return answers.flat() as Out[]
}
