import type { FunctionComponent } from 'preact'
import { count, counted } from '../../format.ts'
import type { JobCounts, JobView } from '../../reports/job-view.ts'
import { useMay } from '../access.ts'
import { request } from '../api.ts'
import { useLive } from '../live.ts'
import { Empty, Heading, Loaded, Notice } from '../parts/basics.tsx'
import { ConcernText, concernsOf } from '../parts/concerns.tsx'
import { Confirm } from '../parts/confirm.tsx'
import { Controls, isMoving, type TabProps, useShownState } from '../parts/job-parts.tsx'
import { jobPath } from '../paths.ts'
import { samplesOf } from '../rates.ts'
import { go } from '../route.ts'
import { JobActivity } from './activity.tsx'
import { DocumentPage } from './document.tsx'
import { Documents, Unlinked, Warnings } from './documents.tsx'
import { Accepted, Failures } from './failures.tsx'
import { Held } from './held.tsx'
import { JobForm } from './job-form.tsx'
import { Overview } from './job-overview.tsx'
import { Queue } from './queue.tsx'

interface Tab {
  label?: string
  View: FunctionComponent<TabProps>
  figure?: keyof JobCounts
  /** The tab is hidden while its figure is zero. */
  isRare?: boolean
}

const tabs: Record<string, Tab> = {
  '': { label: 'Overview', View: Overview },
  documents: { label: 'Documents', View: Documents },
  queue: { label: 'Queue', View: Queue, figure: 'waiting' },
  failures: { label: 'Failures', View: Failures, figure: 'failed' },
  accepted: { label: 'Accepted', View: Accepted, figure: 'accepted', isRare: true },
  held: { label: 'Held', View: Held, figure: 'held' },
  warnings: { label: 'Warnings', View: Warnings, figure: 'warnings', isRare: true },
  unlinked: { label: 'Unlinked', View: Unlinked, figure: 'unlinked', isRare: true },
  activity: { label: 'Activity', View: JobActivity },
  definition: { label: 'Definition', View: JobForm },
  explain: { View: DocumentPage },
}

function Delete({ job: { name, counts, state } }: { job: JobView }) {
  const keepDocuments = state === 'deleting'
  const documents = counted(counts.documents, 'document')
  const action = () =>
    request('DELETE', jobPath(name), { body: { keepDocuments } }).then(() => go('/'))
  const forgetting = {
    question: `Forget ${name} now?`,
    detail: `Its remaining ${documents} will stay in its outputs, and trawld will no longer know of them.`,
    confirm: 'Forget the job',
  }
  const deleting = {
    question: `Delete ${name}?`,
    detail: `Its ${documents} will be removed from its outputs, and its history with them. This cannot be undone.`,
    confirm: 'Delete the job',
  }
  return (
    <Confirm
      label={keepDocuments ? 'Give up' : 'Delete'}
      ask={() => ({ ...(keepDocuments ? forgetting : deleting), action })}
    />
  )
}

function ClearOutput({ job, output }: { job: string; output: string }) {
  const ask = () => ({
    question: `Remove the documents of ${job} from the retired output ${output}?`,
    detail: 'The job and its other outputs stay as they are.',
    confirm: 'Remove them',
    action: () => request('DELETE', jobPath(job), { body: { output } }),
  })
  return <Confirm label={`Clear ${output}`} ask={ask} />
}

function Tabs({ job, shown, current }: { job: JobView; shown: [string, Tab][]; current: string }) {
  return (
    <nav class="tabs" aria-label="Views of the job">
      {shown.map(([key, { label, figure, isRare }]) => {
        const size = figure ? job.counts[figure] : 0
        if (!label || (isRare && size === 0 && key !== current)) return null
        const isWorry = key === 'failures' || key === 'held'
        return (
          <a
            key={key}
            href={`#${jobPath(job.name, key && `/${key}`)}`}
            aria-current={key === current ? 'page' : undefined}
          >
            {label}{' '}
            {size > 0 && <span class={`badge ${isWorry ? 'warn' : ''}`}>{count(size)}</span>}
          </a>
        )
      })}
    </nav>
  )
}

function JobViews({ job, tab, query }: TabProps & { tab: string }) {
  const { name, origin } = job
  const mayEdit = useMay('admin') && origin
  const shown = Object.entries(tabs).filter(([key]) => key !== 'definition' || mayEdit)
  const View = shown.find(([key]) => key === tab)?.[1].View
  const concerns = concernsOf(job).filter(
    (concern) => concern.tone === 'bad' || (concern.tab !== '/failures' && !tab),
  )
  return (
    <>
      <Heading title={name} badge={useShownState(job)}>
        <Controls job={job} />
        {origin &&
          [...new Set(job.retiredOutputs)].map((output) => (
            <ClearOutput key={output} job={name} output={output} />
          ))}
        {job.commands.includes('delete') && <Delete job={job} />}
      </Heading>
      {job.reason === 'window' && (
        <Notice tone="info">Its window has closed. It goes on when the next one opens.</Notice>
      )}
      {concerns.map((concern) => (
        <Notice key={concern.text} tone={concern.tone}>
          <ConcernText job={name} concern={concern} />
        </Notice>
      ))}
      <Tabs job={job} shown={shown} current={tab === 'explain' ? 'documents' : tab} />
      {View ? <View job={job} query={query} /> : <Empty>There is no such view.</Empty>}
    </>
  )
}

export function Job({
  name,
  tab = '',
  query,
}: {
  name: string
  tab?: string
  query: URLSearchParams
}) {
  const live = useLive<JobView>(jobPath(name), isMoving)
  // The chart gets its samples whichever tab is open.
  if (live.data) samplesOf(live.data)
  return <Loaded from={live}>{(job) => <JobViews job={job} tab={tab} query={query} />}</Loaded>
}
