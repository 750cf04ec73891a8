import { count, counted } from '../../format.ts'
import type { Group } from '../../reports/groups.ts'
import { request } from '../api.ts'
import { ActionButton } from '../parts/action-button.tsx'
import { Card } from '../parts/basics.tsx'
import { Confirm } from '../parts/confirm.tsx'
import { ItemLink, Items } from '../parts/items.tsx'
import { isMoving, type TabProps } from '../parts/job-parts.tsx'
import { Paged, ROWS } from '../parts/paged.tsx'
import { type Column, Table } from '../parts/table.tsx'
import { jobPath, withQuery } from '../paths.ts'

const accept = (job: string, undo: boolean) =>
  request('POST', jobPath(job, '/accept-failures'), { body: { undo } })

export function Failures({ job, query }: TabProps) {
  const columns: Column<Group>[] = [
    { title: 'Items', kind: 'figure', cell: (group) => count(group.count) },
    { title: 'Cause', kind: 'text', cell: ({ key }) => key },
    {
      title: 'Such as',
      kind: 'text',
      cell: ({ example }) => <ItemLink job={job.name} id={example} />,
    },
  ]
  const askToAccept = () => ({
    question: 'Accept every failure that the job has now?',
    detail: 'They are still tried in every run, but make none partial until their cause changes.',
    confirm: 'Accept them',
    action: () => accept(job.name, false),
  })
  return (
    <Card>
      {job.counts.failed > 0 && (
        <div class="row">
          <p>
            {counted(job.counts.failed, 'item')} failed. An earlier copy stays, and every run tries
            again.
          </p>
          <a href={`#${jobPath(job.name, '/documents?status=failed')}`}>List them all</a>
          <ActionButton
            scope="operate"
            class="primary"
            action={() => request('POST', jobPath(job.name, '/retry'))}
          >
            {job.state === 'paused' ? 'Resume and retry' : 'Retry now'}
          </ActionButton>
          <Confirm scope="operate" label="Accept" ask={askToAccept} />
        </div>
      )}
      <Paged<Group>
        path={withQuery(jobPath(job.name, '/failures'), { limit: ROWS })}
        busy={isMoving(job)}
        query={query}
        empty={job.counts.accepted > 0 ? 'Nothing else has failed.' : 'Nothing has failed.'}
      >
        {(groups) => <Table rows={groups} columns={columns} keyOf={({ key }) => key} />}
      </Paged>
    </Card>
  )
}

export function Accepted({ job, query }: TabProps) {
  return (
    <Card>
      <div class="row">
        <p>These fail in a way that has been accepted, and so make no run partial.</p>
        {job.counts.accepted > 0 && (
          <ActionButton scope="operate" action={() => accept(job.name, true)}>
            Stop accepting
          </ActionButton>
        )}
      </div>
      <Items
        job={job}
        query={query}
        filter={{ accepted: 'true' }}
        empty="No failure is accepted."
      />
    </Card>
  )
}
