// How many runners a run should have. It starts with one, and never shrinks while it crawls.

/** A queue must last this long to be worth the start of more runners. */
const GROW_MS = 100
/** A queue of this many items is sure to last that long. */
const LONG_QUEUE = 16

export interface Load {
  /** The most runners that the job's settings allow. */
  limit: number
  /** The items that are in flight, or could be. */
  ready: number
  /** The work batches that are out. */
  batches: number
  /** Most recent items were unchanged. */
  fetchesLittle: boolean
  hasOwnLoop: boolean
  /** How many runners each daemon has. */
  runnersAt: number[]
}

/** An unchanged item costs the daemon as much as a runner, so a lone daemon then needs a core too. */
function usefulLimit({ limit, fetchesLittle, runnersAt }: Load): number {
  return limit - Number(fetchesLittle && runnersAt.length === 1)
}

/** How soon to ask `grownSize`, or nothing if more runners would not help. */
export function growthDelay(size: number, load: Load): number | undefined {
  if (size >= usefulLimit(load) || load.ready <= size) return undefined
  return load.ready < LONG_QUEUE ? GROW_MS : GROW_MS / 10
}

export function grownSize(size: number, load: Load): number {
  const { ready, batches, hasOwnLoop, runnersAt } = load
  if (ready <= size) return size
  // More runners than batches would be idle. But a daemon that has no runner yet brings room for
  // more batches, and a repository's own loop asks for its batches only once it runs.
  const spread = runnersAt.includes(0) ? runnersAt.reduce((sum, n) => sum + (n || 1), 0) : 0
  const busy = hasOwnLoop ? Number.POSITIVE_INFINITY : Math.max(batches, spread)
  return Math.max(size, Math.min(size * 4, usefulLimit(load), busy))
}
