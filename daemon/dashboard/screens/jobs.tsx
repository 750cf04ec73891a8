import { useRef, useState } from 'preact/hooks'
import { count } from '../../format.ts'
import type { JobCounts, JobView } from '../../reports/job-view.ts'
import { useMay } from '../access.ts'
import { useLive } from '../live.ts'
import { useOnline } from '../online.ts'
import {
  Badge,
  Card,
  Empty,
  type Figure,
  Figures,
  Heading,
  Loaded,
  When,
} from '../parts/basics.tsx'
import { ConcernText, concernsOf } from '../parts/concerns.tsx'
import { Controls, isMoving, Progress, StateBadge } from '../parts/job-parts.tsx'
import { ROWS } from '../parts/paged.tsx'
import { type Column, Table } from '../parts/table.tsx'
import { jobPath } from '../paths.ts'
import { hereWith } from '../route.ts'
import { FirstJob } from './first-job.tsx'

/** Jobs with concerns come first, then running ones, and idle ones last. */
function rank(job: JobView): number {
  const [worst] = concernsOf(job)
  if (worst) return worst.tone === 'bad' ? 0 : 1
  if (job.state === 'running') return 2
  return job.state === 'idle' ? 4 : 3
}

const columns: Column<JobView>[] = [
  {
    title: 'Job',
    kind: 'text',
    cell: (job) => (
      <div>
        <a class="name" href={`#${jobPath(job.name)}`}>
          {job.name}
        </a>
        {concernsOf(job).map((concern) => (
          <small key={concern.text} class={`concern ${concern.tone}`}>
            <ConcernText job={job.name} concern={concern} />
          </small>
        ))}
      </div>
    ),
  },
  { title: 'State', cell: (job) => <StateBadge job={job} /> },
  { title: 'Progress', cell: (job) => <Progress job={job} /> },
  { title: 'Documents', kind: 'figure', cell: ({ counts }) => count(counts.documents) },
  {
    title: 'Last run',
    cell: ({ lastRun }) => (
      <span>
        <Badge word={lastRun?.result} /> {lastRun ? <When time={lastRun.endedAt} /> : 'never'}
      </span>
    ),
  },
  { title: 'Next start', cell: ({ nextStart }) => <When time={nextStart} /> },
  { title: 'Control', cell: (job) => <Controls job={job} /> },
]

function Totals({ jobs }: { jobs: JobView[] }) {
  const online = useOnline()
  const running = jobs.filter(({ state }) => state === 'running').length
  const troubled = jobs.filter((job) => concernsOf(job).length > 0).length
  const total = (key: keyof JobCounts) => count(jobs.reduce((sum, job) => sum + job.counts[key], 0))
  const figures: Figure[] = [
    { label: 'Need attention', value: count(troubled), tone: troubled > 0 && 'warn' },
    { label: 'Running', value: online ? count(running) : 'unknown' },
    { label: 'Documents', value: total('documents') },
    { label: 'Waiting', value: total('waiting') },
  ]
  return <Figures figures={figures} />
}

/** Each job keeps the place that it had when first shown, so that no row moves from under the pointer. */
function useOrder(jobs: JobView[]): JobView[] {
  const places = useRef(new Map<string, number>()).current
  const fresh = jobs.filter(({ name }) => !places.has(name)).sort((a, b) => rank(a) - rank(b))
  for (const { name } of fresh) places.set(name, places.size)
  const placeOf = ({ name }: JobView) => places.get(name) as number
  return jobs.toSorted((a, b) => placeOf(a) - placeOf(b))
}

function Retired({ jobs }: { jobs: JobView[] }) {
  if (jobs.length === 0) return null
  const shown = columns.filter(({ title }) => ['Job', 'Documents', 'Last run'].includes(title))
  return (
    <Card title="Retired">
      <Table rows={jobs} columns={shown} keyOf={({ name }) => name} />
    </Card>
  )
}

function JobList({ jobs, filter }: { jobs: JobView[]; filter: string }) {
  const [most, setMost] = useState(ROWS)
  const matching = useOrder(jobs).filter(({ name }) =>
    name.toLowerCase().includes(filter.toLowerCase()),
  )
  const shown = matching.slice(0, most)
  if (jobs.length === 0) return null
  return (
    <Card>
      {(jobs.length > 10 || filter) && (
        <input
          type="search"
          aria-label="Filter jobs"
          placeholder={`Filter ${count(jobs.length)} jobs`}
          defaultValue={filter}
          onInput={(event) => location.replace(hereWith('name', event.currentTarget.value))}
        />
      )}
      {shown.length > 0 ? (
        <Table rows={shown} columns={columns} keyOf={({ name }) => name} />
      ) : (
        <Empty>No job has such a name.</Empty>
      )}
      {matching.length > most && (
        <div class="actions more">
          <small>
            {count(most)} of {count(matching.length)}
          </small>
          <button type="button" onClick={() => setMost(most + ROWS)}>
            Show more
          </button>
        </div>
      )}
    </Card>
  )
}

export function Jobs({ query }: { query: URLSearchParams }) {
  const jobs = useLive<JobView[]>('/jobs', (all) => all.some(isMoving))
  const isAdmin = useMay('admin')
  const none = isAdmin ? <FirstJob /> : <Empty>There is no job for this token.</Empty>
  return (
    <>
      <Heading title="Jobs">
        {isAdmin && (
          <a class="button primary" href="#/new-job">
            New job
          </a>
        )}
      </Heading>
      <Loaded from={jobs}>
        {(all) =>
          all.length > 0 ? (
            <>
              <Totals jobs={all} />
              <JobList
                jobs={all.filter(({ state }) => state !== 'retired')}
                filter={query.get('name') ?? ''}
              />
              <Retired jobs={all.filter(({ state }) => state === 'retired')} />
            </>
          ) : (
            none
          )
        }
      </Loaded>
    </>
  )
}
