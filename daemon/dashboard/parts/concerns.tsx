import { count, counted } from '../../format.ts'
import type { JobView } from '../../reports/job-view.ts'
import { jobPath } from '../paths.ts'

interface Concern {
  tone: 'bad' | 'warn'
  text: string
  /** The job's tab on which to deal with it. */
  tab?: string
}

/** What an operator should look at, worst first. */
export function concernsOf(job: JobView): Concern[] {
  const { state, reason, lastRun, counts, retiredOutputs } = job
  if (state === 'retired') {
    return [
      { tone: 'warn', text: 'It is no longer in the file. Delete it to remove its documents.' },
    ]
  }
  const failed = lastRun?.result === 'failed' && state !== 'running' && state !== 'queued'
  const concerns: (Concern | false)[] = [
    state !== 'paused' && reason !== undefined && { tone: 'bad', text: reason },
    failed && { tone: 'bad', text: `The last run failed: ${lastRun.error}` },
    counts.held > 0 && {
      tone: 'warn',
      text: `${count(counts.held)} ${counts.heldChanges ? 'changes' : 'deletions'} held for approval`,
      tab: '/held',
    },
    counts.deleting > 0 &&
      (state === 'paused' || state === 'blocked') && {
        tone: 'warn',
        text: `${counted(counts.deleting, 'deletion')} waiting for the run to go on`,
        tab: '/held',
      },
    counts.failed > 0 && { tone: 'warn', text: `${count(counts.failed)} failed`, tab: '/failures' },
    ...(lastRun?.causes ?? []).map((text): Concern => ({ tone: 'warn', text })),
    retiredOutputs !== undefined && {
      tone: 'warn',
      text: `Retired, and still holding its documents: ${retiredOutputs.join(', ')}`,
    },
  ]
  return concerns.filter((concern) => concern !== false)
}

export function ConcernText({ job, concern: { tab, text } }: { job: string; concern: Concern }) {
  return tab ? <a href={`#${jobPath(job, tab)}`}>{text}</a> : <span>{text}</span>
}
