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

export const isMoving = ({ state }: JobView) =>
  state === 'running' || state === 'queued' || state === 'deleting'

/** Notes how far a job's run has got, and returns what this page has seen of that run, or of the last. */
export function samplesOf({ name, run, state }: JobView): Sample[] {
  if (!run || state !== 'running') return runs.get(name)?.samples ?? []
  const known = runs.get(name)
  const samples = known?.runId === run.runId ? known.samples : []
  const [time, done] = [run.elapsedMs, run.done + run.deleted]
  const last = samples.at(-1) ?? { time: 0, done: 0 }
  if (time - last.time >= MIN_GAP_MS) {
    samples.push({ time, done, rate: (Math.max(done - last.done, 0) * 1000) / (time - last.time) })
  }
  runs.set(name, { runId: run.runId, samples: samples.slice(-MAX_SAMPLES) })
  return samples
}
