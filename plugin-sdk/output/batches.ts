/** Groups values, in order, into batches of at most `limit` in size. A larger value goes alone. */
export function* batchesOf<T>(
  values: Iterable<T>,
  limit: number,
  sizeOf: (value: T) => number,
): Generator<T[]> {
  let batch: T[] = []
  let total = 0
  for (const value of values) {
    const size = sizeOf(value)
    if (batch.length > 0 && total + size > limit) {
      yield batch
      batch = []
      total = 0
    }
    batch.push(value)
    total += size
  }
  if (batch.length > 0) yield batch
}

/** The two halves of a batch that was refused whole, for finding the value at fault. */
export function halvesOf<T>(values: T[]): [T[], T[]] {
  const half = values.length >> 1
  return [values.slice(0, half), values.slice(half)]
}
