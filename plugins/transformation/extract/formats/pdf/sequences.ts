/** Splits a list into runs. `continues` says whether an item joins the run before it. */
export function runsOf<T>(items: T[], continues: (last: T, item: T, run: T[]) => boolean): T[][] {
  const runs: T[][] = []
  let run: T[] = []
  for (const item of items) {
    const last = run.at(-1)
    if (last !== undefined && continues(last, item, run)) run.push(item)
    else {
      run = [item]
      runs.push(run)
    }
  }
  return runs
}

/** How many of the sorted values are at most `limit`. */
export function countUpTo(sorted: number[], limit: number): number {
  let low = 0
  let high = sorted.length
  while (low < high) {
    const middle = (low + high) >> 1
    if ((sorted[middle] as number) <= limit) low = middle + 1
    else high = middle
  }
  return low
}

export const ascending = (values: number[]) => values.toSorted((a, b) => a - b)

export const median = (values: number[]) => ascending(values)[(values.length - 1) >> 1]

/** The value of `key` that most characters have. */
export function commonest<T extends { text: string }, K>(items: T[], key: (item: T) => K) {
  const counts = new Map<K, number>()
  let best: K | undefined
  let most = -1
  for (const item of items) {
    const value = key(item)
    const count = (counts.get(value) ?? 0) + item.text.length
    counts.set(value, count)
    if (count > most) best = value
    most = Math.max(most, count)
  }
  return best
}

/** How many times each value occurs. */
export function tally<T>(values: T[]): Map<T, number> {
  const counts = new Map<T, number>()
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1)
  return counts
}

export const lengthOf = (texts: string[]) => texts.reduce((sum, text) => sum + text.length, 0)
