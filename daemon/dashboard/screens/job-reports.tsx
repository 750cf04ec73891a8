import { count, counted } from '../../format.ts'
import type { Group } from '../../reports/groups.ts'
import type { ItemView } from '../../reports/item-view.ts'
import type { JobView } from '../../reports/job-view.ts'
import { useMay } from '../access.ts'
import { jobPath, request, withQuery } from '../api.ts'
import { useAction } from '../live.ts'
import { Badge, Card, type Column, Form, Notice, Table, When } from '../parts/basics.tsx'
import { Confirm } from '../parts/confirm.tsx'
import { Paged } from '../parts/paged.tsx'
import { isMoving } from '../rates.ts'
import { go } from '../route.ts'

export interface TabProps {
  job: JobView
  query: URLSearchParams
}

const limit = 50
const choices = {
  state: ['indexed', 'unlinked', 'absent', 'waiting', 'retrying', 'active', 'held', 'deleting'],
  status: ['ok', 'unchanged', 'container', 'skipped', 'gone', 'failed'],
}

export function ItemLink({ job, id }: { job: string; id?: string }) {
  return <a href={`#${withQuery(jobPath(job, '/explain'), { id })}`}>{id}</a>
}

function Items({
  job,
  query,
  filter,
  empty,
}: TabProps & {
  filter: Record<string, string | null>
  empty: string
}) {
  const columns: Column<ItemView>[] = [
    { title: 'Id', kind: 'text', cell: ({ id }) => <ItemLink job={job.name} id={id} /> },
    { title: 'State', cell: ({ state }) => <Badge word={state} /> },
    {
      title: 'Last outcome',
      cell: ({ status, code, accepted }) =>
        [status, code, accepted && '(accepted)'].filter(Boolean).join(' ') || undefined,
    },
    { title: 'When', cell: ({ time }) => <When time={time} /> },
    {
      title: 'Why',
      kind: 'text',
      cell: ({ reason, warning, status }) =>
        warning ?? reason ?? (status === 'gone' ? 'its source says that it is gone' : undefined),
    },
  ]
  return (
    <Paged<ItemView>
      path={withQuery(jobPath(job.name, '/documents'), { limit, ...filter })}
      query={query}
      busy={isMoving(job)}
      empty={empty}
    >
      {(items) => <Table rows={items} columns={columns} keyOf={({ id }) => id} />}
    </Paged>
  )
}

export function Documents({ job, query }: TabProps) {
  const filter = {
    prefix: query.get('prefix'),
    state: query.get('state'),
    status: query.get('status'),
    warned: query.get('warned'),
  }
  return (
    <Card>
      <Form
        class="row"
        onValues={(values) => go(withQuery(jobPath(job.name, '/documents'), values))}
      >
        <input
          key={filter.prefix}
          name="prefix"
          aria-label="Id starts with"
          placeholder="Id starts with…"
          defaultValue={filter.prefix ?? ''}
        />
        {(['state', 'status'] as const).map((key) => (
          <select
            key={key}
            name={key}
            aria-label={key === 'state' ? 'State' : 'Last outcome'}
            onChange={(event) => event.currentTarget.form?.requestSubmit()}
          >
            <option value="">Any {key === 'state' ? key : 'outcome'}</option>
            {choices[key].map((choice) => (
              <option key={choice} selected={choice === filter[key]}>
                {choice}
              </option>
            ))}
          </select>
        ))}
        {job.counts.warnings > 0 && (
          <label>
            <input
              type="checkbox"
              name="warned"
              value="true"
              checked={filter.warned === 'true'}
              onChange={(event) => event.currentTarget.form?.requestSubmit()}
            />{' '}
            With a warning
          </label>
        )}
        <button type="submit">Filter</button>
        <a href={`#${withQuery(jobPath(job.name, '/explain'), { id: filter.prefix })}`}>
          Missing one?
        </a>
      </Form>
      <Items job={job} query={query} filter={filter} empty="No item matches." />
    </Card>
  )
}

export function Queue({ job, query }: TabProps) {
  const total = job.counts.waiting + job.counts.active
  const columns: Column<Group>[] = [
    { title: 'Bin', kind: 'text', cell: ({ key }) => key || 'the default bin' },
    {
      title: 'Share',
      cell: (group) => <progress value={group.count} max={total} aria-label="Share of the queue" />,
    },
    { title: 'Items', kind: 'figure', cell: (group) => count(group.count) },
  ]
  return (
    <Card>
      <Paged<Group>
        path={withQuery(jobPath(job.name, '/queue'), { limit, groupBy: 'bin' })}
        busy={isMoving(job)}
        query={query}
        empty="The queue is empty."
      >
        {(groups) => <Table rows={groups} columns={columns} keyOf={({ key }) => key} />}
      </Paged>
    </Card>
  )
}

export function Failures({ job, query }: TabProps) {
  const { busy, error, act } = useAction()
  const mayOperate = useMay('operate')
  const accept = (undo: boolean) =>
    request('POST', jobPath(job.name, '/accept-failures'), { body: { undo } })
  const columns: Column<Group>[] = [
    { title: 'Items', kind: 'figure', cell: (group) => count(group.count) },
    { title: 'Cause', kind: 'text', cell: ({ key }) => key },
    {
      title: 'Such as',
      kind: 'text',
      cell: ({ example }) => <ItemLink job={job.name} id={example} />,
    },
  ]
  return (
    <Card>
      {job.counts.failed > 0 && (
        <div class="row">
          <p>Their earlier copies stay, and every run tries them again.</p>
          <a href={`#${jobPath(job.name, '/documents?status=failed')}`}>List them all</a>
          {mayOperate && (
            <button
              type="button"
              class="primary"
              aria-disabled={busy}
              onClick={() => act(() => request('POST', jobPath(job.name, '/retry')))}
            >
              Retry now
            </button>
          )}
          <Confirm
            scope="operate"
            label="Accept"
            question={`Accept ${counted(job.counts.failed, 'failure')}?`}
            confirm="Accept them"
            action={() => accept(false)}
          >
            They are still tried in every run, but make none partial until their cause changes.
          </Confirm>
        </div>
      )}
      {job.counts.accepted > 0 && (
        <div class="row">
          <p>
            <a href={`#${jobPath(job.name, '/documents?status=failed')}`}>
              {counted(job.counts.accepted, 'failure')} accepted
            </a>
          </p>
          {mayOperate && (
            <button type="button" aria-disabled={busy} onClick={() => act(() => accept(true))}>
              Stop accepting
            </button>
          )}
        </div>
      )}
      <Notice>{error?.message}</Notice>
      <Paged<Group>
        path={withQuery(jobPath(job.name, '/failures'), { limit })}
        busy={isMoving(job)}
        query={query}
        empty={job.counts.accepted > 0 ? 'Nothing else has failed.' : 'Nothing has failed.'}
      >
        {(groups) => <Table rows={groups} columns={columns} keyOf={({ key }) => key} />}
      </Paged>
    </Card>
  )
}

export function Held({ job, query }: TabProps) {
  const { held, heldChanges, documents } = job.counts
  const approve = () =>
    request('POST', jobPath(job.name, '/approve-deletions'), { body: { count: held } })
  return (
    <Card>
      {heldChanges > 0 && (
        <div class="row">
          <p>
            {counted(heldChanges, 'document')} turned into the same text, as error pages do. Their
            copies stay until you approve, or until the source is itself again.
          </p>
          <Confirm
            scope="operate"
            label="Approve changes"
            question={`Change or delete ${counted(held, 'document')}?`}
            confirm="Approve them"
            action={approve}
          >
            Every output of {job.name} will take what the source shows now. If it is only down, run
            the job again later instead.
          </Confirm>
        </div>
      )}
      {held > 0 && heldChanges === 0 && (
        <div class="row">
          <p>
            {count(held)} of the job's {count(documents)} documents seem to be gone, which is too
            many to take on trust. They stay in the outputs until you approve, and any that is seen
            again stays for good.
          </p>
          <Confirm
            scope="operate"
            label="Approve deletions"
            question={`Delete ${count(held)} document${held === 1 ? '' : 's'}?`}
            confirm="Delete them"
            action={approve}
          >
            They will be removed from every output of {job.name}. If their source was only
            unreachable, run the job again instead.
          </Confirm>
        </div>
      )}
      <Items job={job} query={query} filter={{ state: 'held' }} empty="No deletions are held." />
    </Card>
  )
}
