import type { Clock } from '../../daemon/clock.ts'

/** What happened under one seed, and when. */
export class Story {
  readonly lines: string[] = []
  /** How often each hard case came up, to show that the seeds do reach them. */
  readonly counts: Record<string, number> = {}
  readonly #start: number

  constructor(private readonly clock: Clock) {
    this.#start = clock.now()
  }

  note(line: string): void {
    const seconds = (this.clock.now() - this.#start) / 1000
    this.lines.push(`${seconds.toFixed(3).padStart(8)} ${line}`)
  }

  count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1
  }
}
