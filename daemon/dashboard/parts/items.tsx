import type { ItemView } from '../../reports/item-view.ts'
import { explainPath, jobPath, withQuery } from '../paths.ts'
import { Badge, When } from './basics.tsx'
import { isMoving, type TabProps } from './job-parts.tsx'
import { Paged, ROWS } from './paged.tsx'
import { type Column, Table } from './table.tsx'

export function ItemLink({ job, id }: { job: string; id?: string }) {
  return <a href={`#${explainPath(job, { id })}`}>{id}</a>
}

interface ItemsProps extends TabProps {
  filter: Record<string, string | null>
  empty: string
}

export function Items({ job, query, filter, empty }: ItemsProps) {
  const columns: Column<ItemView>[] = [
    { title: 'Id', kind: 'text', cell: ({ id }) => <ItemLink job={job.name} id={id} /> },
    { title: 'State', cell: ({ state }) => <Badge word={state} /> },
    {
      title: 'Last outcome',
      cell: ({ status, code, accepted }) =>
        [status, code, accepted && '(accepted)'].filter(Boolean).join(' ') || undefined,
    },
    { title: 'When', cell: ({ time, unlinkedSince }) => <When time={unlinkedSince ?? time} /> },
    {
      title: 'Why',
      kind: 'text',
      cell: ({ reason, warning, status }) =>
        warning ?? reason ?? (status === 'gone' ? 'its source says that it is gone' : undefined),
    },
  ]
  return (
    <Paged<ItemView>
      path={withQuery(jobPath(job.name, '/documents'), { limit: ROWS, ...filter })}
      query={query}
      busy={isMoving(job)}
      empty={empty}
    >
      {(items) => <Table rows={items} columns={columns} keyOf={({ id }) => id} />}
    </Paged>
  )
}
