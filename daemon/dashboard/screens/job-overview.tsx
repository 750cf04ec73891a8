import type { RunSummary } from 'trawld/sdk'
import { count, describeCounts, elapsed } from '../../format.ts'
import { Badge, Card, type Figure, Figures, When } from '../parts/basics.tsx'
import { History, Throughput } from '../parts/charts.tsx'
import { Progress, type TabProps } from '../parts/job-parts.tsx'
import { Paged } from '../parts/paged.tsx'
import { Pipeline } from '../parts/pipeline.tsx'
import { type Column, Table } from '../parts/table.tsx'
import { jobPath } from '../paths.ts'
import { samplesOf } from '../rates.ts'

const describeBytes = (bytes: number) =>
  bytes < 1e6 ? `${count(Math.ceil(bytes / 1e3))} kB` : `${(bytes / 1e6).toFixed(1)} MB`

const columns: Column<RunSummary>[] = [
  { title: 'Started', cell: ({ startedAt }) => <When time={startedAt} /> },
  { title: 'Result', cell: ({ result }) => <Badge word={result} /> },
  { title: 'Mode', cell: ({ mode }) => mode },
  { title: 'Documents', kind: 'text', cell: (run) => run.error ?? describeCounts(run) },
  { title: 'Fetched', kind: 'figure', cell: ({ bytes }) => describeBytes(bytes) },
  { title: 'Took', kind: 'figure', cell: ({ elapsedMs }) => elapsed(elapsedMs) },
]

export function Overview({ job, query }: TabProps) {
  const { counts, nextStart, run } = job
  const samples = samplesOf(job)
  const counting = (label: string, size: number, isWorry = false): Figure => ({
    label,
    value: count(size),
    tone: isWorry && size > 0 && 'warn',
  })
  const figures: Figure[] = [
    counting('Documents', counts.documents),
    counting('Waiting', counts.waiting),
    counting('In flight', counts.active),
    counting('Failed', counts.failed, true),
    counting('Held', counts.held, true),
    { label: 'Next start', value: nextStart ? <When time={nextStart} /> : 'by hand' },
  ]
  return (
    <>
      <Figures figures={figures} />
      {(job.state === 'running' || Boolean(run?.done) || samples.length > 1) && (
        <Card title="Throughput">
          {run && (
            <div class="row">
              <Progress job={job} />
              <small>{describeCounts(run)}</small>
            </div>
          )}
          {(job.state === 'running' || samples.length > 1) && <Throughput samples={samples} />}
        </Card>
      )}
      {job.origin && (
        <Card title="Pipeline">
          <Pipeline definition={Object(job.definition)} />
        </Card>
      )}
      <Card title="Runs">
        <Paged<RunSummary>
          path={jobPath(job.name, '/runs?limit=20')}
          query={query}
          empty="No run has ended yet."
        >
          {(runs) => (
            <>
              <History runs={runs} />
              <Table rows={runs} columns={columns} keyOf={({ runId }) => runId} />
            </>
          )}
        </Paged>
      </Card>
    </>
  )
}
