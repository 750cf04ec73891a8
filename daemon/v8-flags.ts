import { setFlagsFromString } from 'node:v8'

// Each figure is what the benchmark loses without the flag.

/** A young space that starts small is collected many times before it has grown: 4% on a small site. */
export const RUNNER_FLAGS = ['--min-semi-space-size=16']

export function tuneDaemon(): void {
  tuneEngine()
  // The heap would grow to four times what is alive before it is collected: 40 MB on `queue`.
  setFlagsFromString('--heap-growing-percent=100')
}

export function tuneEngine(): void {
  // Objects that wait for a batch would be taken for long-lived ones: 8% on the JDK docs.
  setFlagsFromString('--no-allocation-site-pretenuring')

  if (!process.versions.v8.startsWith('11.')) return
  // Node 20 optimizes more than a short crawl repays: 15% on a small site.
  setFlagsFromString('--interrupt-budget=200000')
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=300')
  setFlagsFromString('--wasm-tiering-budget=30000000')
}
