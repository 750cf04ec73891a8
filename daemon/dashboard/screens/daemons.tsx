import type { DaemonView } from '../../cluster/daemon-view.ts'
import { count } from '../../format.ts'
import type { Reply } from '../api.ts'
import type { Live } from '../live.ts'
import { Badge, Card, Empty, ExternalLink, Heading, Loaded, When } from '../parts/basics.tsx'
import { type Column, Table } from '../parts/table.tsx'

const columns: Column<DaemonView>[] = [
  {
    title: 'Daemon',
    kind: 'text',
    cell: ({ name, url, self, notes }) => (
      <div>
        <b>
          <ExternalLink url={self ? undefined : url}>{name}</ExternalLink>
        </b>{' '}
        {self && <Badge word="this one" />}
        {notes.map((note) => (
          <small key={note} class="concern warn">
            {note}
          </small>
        ))}
      </div>
    ),
  },
  { title: 'Version', cell: ({ version }) => version },
  { title: 'Started', cell: ({ startedAt }) => <When time={startedAt} /> },
  { title: 'Jobs led', kind: 'figure', cell: ({ leads }) => count(leads) },
  { title: 'Runners', kind: 'figure', cell: ({ runners }) => count(runners) },
]

export function Daemons({ status }: { status: Live<Reply<'status'>> }) {
  return (
    <>
      <Heading title="Daemons" />
      <Card>
        <Loaded from={status}>
          {({ daemons }) =>
            daemons ? (
              <Table rows={daemons} columns={columns} keyOf={({ name }) => name} />
            ) : (
              <Empty>This daemon works alone: its store is not shared.</Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  )
}
