import { count } from '../../format.ts'
import type { JobView } from '../../reports/job-view.ts'
import { useMay } from '../access.ts'
import { useAction } from '../action.ts'
import { request } from '../api.ts'
import { useOnline } from '../online.ts'
import { jobPath } from '../paths.ts'
import { samplesOf } from '../rates.ts'
import { Badge, Problem } from './basics.tsx'

const labels = { start: 'Start', resume: 'Resume', pause: 'Pause', abort: 'Abort' } as const
type Command = keyof typeof labels

/** While the daemon does not answer, the last state that it gave may be out of date. */
export function useShownState({ state }: JobView): string {
  return useOnline() ? state : 'unknown'
}

export function StateBadge({ job }: { job: JobView }) {
  return <Badge word={useShownState(job)} />
}

export function Controls({ job }: { job: JobView }) {
  const { busy, error, act } = useAction()
  if (!useMay('operate')) return null
  const offered = (Object.keys(labels) as Command[]).filter(
    (command) => job.commands.includes(command) && !(command === 'pause' && job.state === 'paused'),
  )
  return (
    <div class="actions controls">
      {/* Keyed by place, so that the focus stays as Start turns into Pause, and that into Resume. */}
      {offered.map((command, place) => (
        <button
          key={command === 'abort' ? command : place}
          type="button"
          class={command}
          aria-label={`${labels[command]} ${job.name}`}
          aria-disabled={busy}
          onClick={() => act(() => request('POST', jobPath(job.name, `/${command}`)))}
        >
          {labels[command]}
        </button>
      ))}
      <Problem>{error?.message}</Problem>
    </div>
  )
}

/** The total is what is known so far, so the bar can fall back as a crawl finds more. */
export function Progress({ job }: { job: JobView }) {
  const { run, counts } = job
  const state = useShownState(job)
  if (!run) return null
  const total = run.done + counts.waiting + counts.active
  const rate = state === 'running' ? samplesOf(job).at(-1)?.rate : undefined
  if (total === 0) return <small>{state === 'running' ? 'Finding items…' : 'No items yet'}</small>
  return (
    <div class="progress">
      <progress value={run.done} max={total} aria-label={`Progress of ${job.name}`} />
      <small>
        {count(run.done)} of {count(total)}
        {rate !== undefined && ` · ${rate < 10 ? rate.toFixed(1) : count(rate)}/s`}
      </small>
    </div>
  )
}

/** What each view of a job is given. */
export interface TabProps {
  job: JobView
  query: URLSearchParams
}

/** Whether its counts may be changing, so that its views are worth fetching every second. */
export const isMoving = ({ state, pushes }: JobView) =>
  ['running', 'queued', 'deleting'].includes(state) || (state === 'idle' && pushes !== undefined)
