import type { RunSummary } from 'trawld/sdk'
import { newJobState } from '../store/records.ts'
import { beginRun, endRun } from './summary.ts'

/** The summary of a small run that has just succeeded, for trying notifications. */
export function sampleRun(job: string): RunSummary {
  const state = newJobState()
  const run = beginRun(state, {}, '', Date.now())
  run.totals = { added: 3, bytes: 300 }
  return endRun(job, state, run, { result: 'finished' }, Date.now())
}
