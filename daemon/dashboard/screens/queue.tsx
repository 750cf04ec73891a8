import { count } from '../../format.ts'
import type { Group } from '../../reports/groups.ts'
import { Card } from '../parts/basics.tsx'
import type { TabProps } from '../parts/job-parts.tsx'
import { isMoving } from '../parts/job-parts.tsx'
import { Paged, ROWS } from '../parts/paged.tsx'
import { type Column, Table } from '../parts/table.tsx'
import { jobPath, withQuery } from '../paths.ts'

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
        path={withQuery(jobPath(job.name, '/queue'), { limit: ROWS, groupBy: 'bin' })}
        busy={isMoving(job)}
        query={query}
        empty="The queue is empty."
      >
        {(groups) => <Table rows={groups} columns={columns} keyOf={({ key }) => key} />}
      </Paged>
    </Card>
  )
}
