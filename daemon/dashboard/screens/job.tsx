import type { FunctionComponent } from 'preact'
import { count } from '../../format.ts'
import type { JobView } from '../../reports/job-view.ts'
import { useMay } from '../access.ts'
import { jobPath, request } from '../api.ts'
import { useLive } from '../live.ts'
import { Empty, Heading, Loaded, Notice } from '../parts/basics.tsx'
import { Confirm } from '../parts/confirm.tsx'
import { ConcernText, Controls, concernsOf } from '../parts/job-parts.tsx'
import { isMoving, samplesOf } from '../rates.ts'
import { go } from '../route.ts'
import { Explain } from './explain.tsx'
import { JobForm } from './job-form.tsx'
import { Overview } from './job-overview.tsx'
import { Documents, Failures, Held, Queue, type TabProps } from './job-reports.tsx'

const tabs: Record<string, [label: string | undefined, FunctionComponent<TabProps>]> = {
  '': ['Overview', Overview],
  documents: ['Documents', Documents],
  queue: ['Queue', Queue],
  failures: ['Failures', Failures],
  held: ['Held', Held],
  definition: ['Definition', JobForm],
  explain: [undefined, Explain],
}

function Delete({ job: { name, counts, state } }: { job: JobView }) {
  const keepDocuments = state === 'deleting'
  const documents = `${count(counts.documents)} document${counts.documents === 1 ? '' : 's'}`
  const action = () =>
    request('DELETE', jobPath(name), { body: { keepDocuments } }).then(() => go('/'))
  return keepDocuments ? (
    <Confirm
      label="Give up"
      question={`Forget ${name} now?`}
      confirm="Forget the job"
      action={action}
    >
      Its remaining {documents} will stay in its outputs, and trawld will no longer know of them.
    </Confirm>
  ) : (
    <Confirm label="Delete" question={`Delete ${name}?`} confirm="Delete the job" action={action}>
      Its {documents} will be removed from its outputs, and its history with them. This cannot be
      undone.
    </Confirm>
  )
}

function ClearOutput({ job, output }: { job: string; output: string }) {
  return (
    <Confirm
      label={`Clear ${output}`}
      question={`Remove the documents of ${job} from the retired output ${output}?`}
      confirm="Remove them"
      action={() => request('DELETE', jobPath(job), { body: { output } })}
    >
      The job and its other outputs stay as they are.
    </Confirm>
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
  const isAdmin = useMay('admin')
  const View = Object.hasOwn(tabs, tab) ? tabs[tab]?.[1] : undefined
  // The chart gets its samples whichever tab is open.
  if (live.data) samplesOf(live.data)
  return (
    <Loaded from={live}>
      {(job) => {
        const figures: Record<string, number> = {
          queue: job.counts.waiting,
          failures: job.counts.failed,
          held: job.counts.held,
        }
        return (
          <>
            <Heading title={name} badge={job.state}>
              <Controls job={job} />
              {job.origin &&
                [...new Set(job.retiredOutputs)].map((output) => (
                  <ClearOutput key={output} job={name} output={output} />
                ))}
              {job.commands.includes('delete') && <Delete job={job} />}
            </Heading>
            {job.reason === 'window' && (
              <Notice tone="info">
                Its window has closed. It goes on when the next one opens.
              </Notice>
            )}
            {concernsOf(job).map(
              (concern) =>
                (concern.tone === 'bad' || (concern.tab !== '/failures' && !tab)) && (
                  <Notice key={concern.text} tone={concern.tone}>
                    <ConcernText job={name} concern={concern} />
                  </Notice>
                ),
            )}
            <nav class="tabs" aria-label="Views of the job">
              {Object.entries(tabs).map(
                ([key, [label]]) =>
                  label &&
                  (key !== 'definition' || (job.origin && isAdmin)) && (
                    <a
                      key={key}
                      href={`#${jobPath(name, key && `/${key}`)}`}
                      aria-current={
                        key === (tab === 'explain' ? 'documents' : tab) ? 'page' : undefined
                      }
                    >
                      {label}{' '}
                      {figures[key] ? (
                        <span class={`badge ${key === 'queue' ? '' : 'warn'}`}>
                          {count(figures[key])}
                        </span>
                      ) : null}
                    </a>
                  ),
              )}
            </nav>
            {View ? <View job={job} query={query} /> : <Empty>There is no such view.</Empty>}
          </>
        )
      }}
    </Loaded>
  )
}
