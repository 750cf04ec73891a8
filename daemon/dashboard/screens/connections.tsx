import { useEffect, useRef, useState } from 'preact/hooks'
import type { PluginKind } from 'trawld/sdk'
import { pluginKinds } from '../../../plugin-sdk/kinds.ts'
import { usualEvents } from '../../definitions/usual-events.ts'
import { type Reply, request } from '../api.ts'
import { useDraft } from '../forms/draft.ts'
import { Editor } from '../forms/editor.tsx'
import { Labelled } from '../forms/labels.tsx'
import { StepField } from '../forms/step-field.tsx'
import type { Step, Usable } from '../forms/steps.ts'
import { useUsable } from '../forms/steps.ts'
import { useLive } from '../live.ts'
import { Card, Empty, Heading, Loaded } from '../parts/basics.tsx'
import { Confirm } from '../parts/confirm.tsx'
import { type Column, Table } from '../parts/table.tsx'
import { connectionPath, jobPath } from '../paths.ts'
import { go } from '../route.ts'

type Connection = Reply<'getConnection'>

/** Outputs first, since most connections are to one. */
const kinds = [...new Set<PluginKind>(['output', ...pluginKinds])]

const jobLinks = ({ jobs }: Connection) =>
  jobs.map((job) => (
    <a key={job} class="chip" href={`#${jobPath(job)}`}>
      {job}
    </a>
  ))

const columns: Column<Connection>[] = [
  {
    title: 'Connection',
    cell: ({ name }) => (
      <a class="name" href={`#${connectionPath(name)}`}>
        {name}
      </a>
    ),
  },
  { title: 'Plugin', cell: ({ definition }) => Object(definition).use },
  { title: 'Defined in', cell: ({ origin }) => (origin === 'file' ? 'the file' : 'the store') },
  { title: 'Used by', kind: 'text', cell: (connection) => <div>{jobLinks(connection)}</div> },
]

export function Connections() {
  const live = useLive<Connection[]>('/connections')
  return (
    <>
      <Heading title="Connections">
        <a class="button primary" href="#/new-connection">
          New connection
        </a>
      </Heading>
      <Card>
        <Loaded from={live}>
          {(all) =>
            all.length > 0 ? (
              <Table rows={all} columns={columns} keyOf={({ name }) => name} />
            ) : (
              <Empty>
                A connection is a plugin with its options, named so that several jobs can share it.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  )
}

const open = (stored: unknown): Step => ({ use: '', ...Object(stored) })

/** A connection has no kind of its own, and a name such as `webhook` may belong to two. */
function kindOf(definition: Step, usable: Usable): PluginKind {
  if ('events' in definition) return 'notification'
  return (
    kinds.find((kind) =>
      usable.plugins.some((plugin) => plugin.kind === kind && plugin.name === definition.use),
    ) ?? 'output'
  )
}

function ConnectionForm({ saved, usable: all }: { saved?: Connection; usable: Usable }) {
  const usable = { ...all, connections: [] }
  const draft = useDraft(
    `connection ${saved?.origin} ${saved?.name}`,
    {
      name: saved?.name ?? '',
      definition: open(saved?.definition),
      version: saved?.version ?? 'new',
    },
    usable,
  )
  const { definition } = draft
  const [chosen, setKind] = useState<PluginKind>()
  useEffect(() => setKind(undefined), [draft.resets])
  const definitionsByKind = useRef(new Map<PluginKind, Step>()).current
  const kind = saved?.usedAs ?? chosen ?? kindOf(definition, usable)
  const chooseKind = (next: PluginKind) => {
    definitionsByKind.set(kind, definition)
    setKind(next)
    draft.change({ definition: definitionsByKind.get(next) ?? { use: '' } })
  }
  const change = (next: Step) => {
    // Without `events`, a notification would be taken for the output of the same name.
    const isMistakable =
      kind === 'notification' && next.use !== definition.use && kindOf(next, usable) !== kind
    setKind(kind)
    draft.change({ definition: isMistakable ? { ...next, events: usualEvents } : next })
  }
  return (
    <Editor pathOf={connectionPath} saved={saved} draft={draft} open={open}>
      <div class="fields">
        <Labelled label="kind" hint={saved?.usedAs && 'Jobs use it as this, so it cannot change'}>
          {(aria) => (
            <select
              {...aria}
              value={kind}
              disabled={saved?.usedAs !== undefined}
              onChange={(event) => chooseKind(event.currentTarget.value as PluginKind)}
            >
              {kinds.map((one) => (
                <option key={one}>{one}</option>
              ))}
            </select>
          )}
        </Labelled>
      </div>
      <StepField
        key={kind}
        kind={kind}
        usable={usable}
        value={definition}
        path={[]}
        onChange={(next) => change(next as Step)}
      />
    </Editor>
  )
}

function Delete({ name, jobs }: Connection) {
  const ask = () => ({
    question: `Delete ${name}?`,
    detail: 'No job uses it. Its options and any stored session go with it.',
    confirm: 'Delete the connection',
    action: () => request('DELETE', connectionPath(name)).then(() => go('/connections')),
  })
  if (jobs.length === 0) return <Confirm label="Delete" ask={ask} />
  return (
    <>
      <small id="in-use">It cannot be deleted while a job uses it.</small>
      <button type="button" class="danger" aria-disabled="true" aria-describedby="in-use">
        Delete
      </button>
    </>
  )
}

export function ConnectionScreen({ name }: { name?: string }) {
  const live = useUsable()
  return (
    <Loaded from={live}>
      {(usable) => {
        const saved = usable.connections.find((connection) => connection.name === name)
        if (name && !saved) return <Empty>There is no connection named {name}.</Empty>
        return (
          <>
            <Heading title={name ?? 'New connection'}>
              {saved?.origin === 'api' && <Delete {...saved} />}
            </Heading>
            {saved && saved.jobs.length > 0 && <p>Used by {jobLinks(saved)}</p>}
            <ConnectionForm key={saved?.origin} saved={saved} usable={usable} />
          </>
        )
      }}
    </Loaded>
  )
}
