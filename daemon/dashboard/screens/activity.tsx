import type { AuditEntry } from '../../reports/audit.ts'
import { Card, Heading, When } from '../parts/basics.tsx'
import type { TabProps } from '../parts/job-parts.tsx'
import { Paged, ROWS } from '../parts/paged.tsx'
import { describeFields } from '../parts/passage.tsx'
import { type Column, Table } from '../parts/table.tsx'
import { jobPath, withQuery } from '../paths.ts'

const columns: Column<AuditEntry>[] = [
  { title: 'When', cell: ({ time }) => <When time={time} /> },
  { title: 'Token', cell: ({ token }) => token },
  { title: 'Action', cell: ({ action }) => action },
  { title: 'Job', cell: ({ job }) => job && <a href={`#${jobPath(job)}`}>{job}</a> },
  {
    title: 'Details',
    kind: 'text',
    cell: ({ details }) => details && <div>{describeFields(details)}</div>,
  },
]

function Entries({ job, query }: { job?: string; query: URLSearchParams }) {
  const shown = columns.filter(({ title }) => !job || title !== 'Job')
  return (
    <Card>
      <Paged<AuditEntry>
        path={withQuery('/audit', { limit: ROWS, job })}
        query={query}
        empty="No one has changed anything yet."
      >
        {(entries) => <Table rows={entries} columns={shown} keyOf={(it) => JSON.stringify(it)} />}
      </Paged>
    </Card>
  )
}

export function Activity({ query }: { query: URLSearchParams }) {
  return (
    <>
      <Heading title="Activity" />
      <Entries query={query} />
    </>
  )
}

export function JobActivity({ job, query }: TabProps) {
  return <Entries job={job.name} query={query} />
}
