import { useState } from 'preact/hooks'
import { scopes } from '../../api/scopes.ts'
import { useAction } from '../action.ts'
import { type Reply, request } from '../api.ts'
import { Labelled } from '../forms/labels.tsx'
import { useLive } from '../live.ts'
import { Card, Empty, Heading, Loaded, Notice, When } from '../parts/basics.tsx'
import { Confirm } from '../parts/confirm.tsx'
import { Form } from '../parts/filters.tsx'
import { type Column, Table } from '../parts/table.tsx'

type Token = Reply<'listTokens'>[number]

const askToRevoke = (name: string) => ({
  question: `Revoke ${name}?`,
  detail: 'Whatever uses it is refused from now on, as is any browser that it signed in.',
  confirm: 'Revoke the token',
  action: () => request('DELETE', `/tokens/${encodeURIComponent(name)}`),
})

const columns: Column<Token>[] = [
  { title: 'Token', kind: 'text', cell: ({ name }) => <b>{name}</b> },
  { title: 'Scope', cell: ({ scope }) => scope },
  { title: 'Jobs', kind: 'text', cell: ({ jobs }) => jobs?.join(', ') ?? 'all' },
  { title: 'Made', cell: ({ createdAt }) => <When time={createdAt} /> },
  {
    title: 'Control',
    cell: ({ name }) => (
      <div>
        <Confirm label="Revoke" name={`Revoke ${name}`} ask={() => askToRevoke(name)} />
      </div>
    ),
  },
]

function NewToken() {
  const { busy, error, act, forget } = useAction()
  const [made, setMade] = useState<{ name?: string; token: string }>()
  const create = ({ name, scope, jobs = '' }: Record<string, string>) =>
    act(async () => {
      const body = { name, scope, jobs: jobs.match(/[^\s,]+/g) ?? undefined }
      setMade({ name, ...(await request<Reply<'createToken'>>('POST', '/tokens', { body })) })
    })
  const problemOf = (key: string) =>
    key === 'name' && error?.type === 'name_taken'
      ? error.message
      : error?.problems.find(({ path }) => path[0] === key)?.message
  return (
    <Card title="A new token">
      <Form onValues={create}>
        <div class="fields" onInput={forget}>
          <Labelled label="name *" hint="Who or what will use it" problem={problemOf('name')}>
            {(aria) => <input {...aria} name="name" required />}
          </Labelled>
          <Labelled label="scope" hint="Each allows all that the ones before it do">
            {(aria) => (
              <select {...aria} name="scope">
                {scopes.map((scope) => (
                  <option key={scope}>{scope}</option>
                ))}
              </select>
            )}
          </Labelled>
          <Labelled
            label="jobs"
            hint="Names, with spaces between; all by default"
            problem={problemOf('jobs')}
          >
            {(aria) => <input {...aria} name="jobs" />}
          </Labelled>
        </div>
        <Notice>{!problemOf('name') && !problemOf('jobs') && error?.message}</Notice>
        {made && (
          <Notice tone="good">
            Copy the token of {made.name} now. It cannot be shown again.
            <pre>{made.token}</pre>
          </Notice>
        )}
        <button type="submit" class="primary" aria-disabled={busy}>
          Make the token
        </button>
      </Form>
    </Card>
  )
}

export function Tokens() {
  const live = useLive<Token[]>('/tokens')
  return (
    <>
      <Heading title="Tokens" />
      <Card>
        <Loaded from={live}>
          {(tokens) =>
            tokens.length > 0 ? (
              <Table rows={tokens} columns={columns} keyOf={({ name }) => name} />
            ) : (
              <Empty>There is only the admin token, which the data directory holds.</Empty>
            )
          }
        </Loaded>
      </Card>
      <NewToken />
    </>
  )
}
