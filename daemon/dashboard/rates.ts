import type { JobView } from '../reports/job-view.ts'

export interface Sample {
  time: number
  /** Items a second since the sample before. */
  rate: number
  done: number
}

const MAX_SAMPLES = 180
const MIN_GAP_MS = 500
const runs = new Map<string, { runId: string; samples: Sample[] }>()

/** Notes how far a job's run has got, and returns what this page has seen of that run, or of the last. */
export function samplesOf({ name, run }: JobView): Sample[] {
  const known = runs.get(name)
  if (!run) return known?.samples ?? []
  const samples = known?.runId === run.runId ? known.samples : []
  const [time, done] = [run.elapsedMs, run.done + run.deleted]
  const [before, last = { time: 0, done: 0, rate: 0 }] = [samples.at(-2), samples.at(-1)]
  if (time - last.time >= MIN_GAP_MS) {
    const rate = (Math.max(done - last.done, 0) * 1000) / (time - last.time)
    // A long pause must not push out all that came before it.
    if (before?.rate === 0 && last.rate === 0 && rate === 0) samples.pop()
    samples.push({ time, done, rate })
  }
  runs.set(name, { runId: run.runId, samples: samples.slice(-MAX_SAMPLES) })
  return samples
}
