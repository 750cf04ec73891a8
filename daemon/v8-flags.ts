import { setFlagsFromString } from 'node:v8'

/**
 * There is a runner for each core, so threads that share out a collection only compete. And a young
 * space that starts small is collected many times before it has grown.
 */
export const RUNNER_FLAGS = ['--single-threaded-gc', '--min-semi-space-size=16']

export function tuneDaemon(): void {
  tuneEngine()
  // By default the heap grows to four times what is alive before it is collected.
  setFlagsFromString('--heap-growing-percent=100')
  // A pause would last until every helper thread had had its turn on a busy core.
  setFlagsFromString('--no-parallel-scavenge')
}

export function tuneEngine(): void {
  // Objects that wait for a batch pass for long-lived, and once made old they keep whole pages alive.
  setFlagsFromString('--no-allocation-site-pretenuring')
  if (!process.versions.v8.startsWith('11.')) return
  // Node 20 has no compiler between its quick one and its best, and asks so much of the best that
  // a short crawl spends a fifth of its time compiling. Later versions have one, and other flags.
  setFlagsFromString('--interrupt-budget=200000')
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=300')
  setFlagsFromString('--wasm-tiering-budget=30000000')
}
