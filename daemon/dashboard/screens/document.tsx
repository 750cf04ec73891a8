import { useEffect, useState } from 'preact/hooks'
import { counted, itemVerdict } from '../../format.ts'
import type { IndexedDocument } from '../../plugin-calls/search/document.ts'
import type { Explanation } from '../../reports/explain.ts'
import { useMay } from '../access.ts'
import { request, signal } from '../api.ts'
import { useLive } from '../live.ts'
import { ActionButton } from '../parts/action-button.tsx'
import { Badge, Card, Empty, ExternalLink, Facts, Loaded, Notice, When } from '../parts/basics.tsx'
import { Form, TextFilter } from '../parts/filters.tsx'
import { ItemLink } from '../parts/items.tsx'
import type { TabProps } from '../parts/job-parts.tsx'
import { IndexedText } from '../parts/markdown.tsx'
import { describeFields, Permissions, Place } from '../parts/passage.tsx'
import { explainPath, jobPath, withQuery } from '../paths.ts'
import { go } from '../route.ts'

const PARTS_AT_ONCE = 50

function factsOf(explanation: Explanation) {
  const { job, path = [], status, code, time, next, outputs, history = [], access } = explanation
  return {
    Why: explanation.reason,
    'As this user':
      access && `${access.user} ${access.allowed ? 'can' : 'cannot'} find it: ${access.reason}`,
    'Reached by': path.length > 1 && (
      <ol>
        {path.map((step) => (
          <li key={step}>
            <ItemLink job={job} id={step} />
          </li>
        ))}
      </ol>
    ),
    'Last outcome': status && (
      <>
        <Badge word={status} /> {code} <When time={time} />
      </>
    ),
    'Failed tries': explanation.retries,
    Version: explanation.version,
    Next: next && (
      <>
        {next.action} <When time={next.time} />
      </>
    ),
    Outputs: outputs?.map(({ output, holds, records }, index) => (
      <div key={index}>
        {output} <Badge word={holds} /> {records > 1 && `${records} records`}
      </div>
    )),
    History:
      history.length > 0 &&
      history.map(({ event, time: when }, index) => (
        <div key={index}>
          {event} <When time={when} />
        </div>
      )),
  }
}

function Refresh({ job, id }: Pick<Explanation, 'job' | 'id'>) {
  const refresh = () => request('POST', jobPath(job, '/refresh'), { body: { ids: [id] } })
  return (
    <ActionButton scope="operate" action={refresh}>
      Refresh now
    </ActionButton>
  )
}

function Parts({ parts, mimeType }: IndexedDocument) {
  const [most, setMost] = useState(PARTS_AT_ONCE)
  return (
    <>
      <ol class="parts">
        {parts.slice(0, most).map((part, at) => (
          <li key={at}>
            <Place {...part} />
            <IndexedText text={part.text} mimeType={mimeType} />
          </li>
        ))}
      </ol>
      {parts.length > most && (
        <button type="button" onClick={() => setMost(most + PARTS_AT_ONCE)}>
          Show more parts
        </button>
      )}
    </>
  )
}

function Indexed({ job, id }: Pick<Explanation, 'job' | 'id'>) {
  const isAdmin = useMay('admin')
  const all = isAdmin ? 'true' : undefined
  const live = useLive<IndexedDocument>(withQuery(jobPath(job, '/document'), { id, all }))
  const isWithheld =
    live.error?.type === 'no_such_document' || live.error?.type === 'not_searchable'
  return (
    <Card title="As it is indexed">
      {isWithheld ? (
        <Empty>Its text cannot be shown: {live.error?.message}.</Empty>
      ) : (
        <Loaded from={live}>
          {(document) => (
            <>
              <Facts
                facts={{
                  Title: document.title,
                  Type: document.mimeType,
                  Modified: document.modified && <When time={document.modified} />,
                  Fields: describeFields(document.parts[0]?.fields),
                  Permissions: <Permissions acl={document.acl} />,
                  Text: `${counted(document.text.length, 'character')}, in ${counted(document.parts.length, 'part')}`,
                }}
              />
              <Parts {...document} />
            </>
          )}
        </Loaded>
      )}
    </Card>
  )
}

/** Why an item is or is not in the outputs, and what they hold of it. */
export function DocumentPage({ job, query }: TabProps) {
  const [id, user] = [query.get('id'), query.get('user')]
  const isWaiting = Boolean(job.pushes)
  // A refresh raises no event when it ends, so its new id is the cue to fetch the item again.
  useEffect(() => void signal('change'), [job.lastRefresh?.runId])
  const live = useLive<Explanation>(id ? explainPath(job.name, { id, user }) : undefined)
  return (
    <>
      <Card>
        <Form class="row" onValues={(values) => go(explainPath(job.name, values))}>
          <TextFilter name="id" label="Id, URL or path" typed={id} required />
          {Object(job.definition).authority && (
            <TextFilter name="user" label="As this user" typed={user} />
          )}
          <button type="submit">Explain</button>
        </Form>
        {id ? (
          <Loaded from={live}>
            {(explanation) => (
              <>
                <div class="row">
                  <h2 class="text">
                    <ExternalLink url={explanation.url ?? explanation.id}>
                      {explanation.id}
                    </ExternalLink>{' '}
                    {itemVerdict(explanation)}
                  </h2>
                  {!explanation.foreign && job.origin && <Refresh {...explanation} />}
                </div>
                <Notice tone="info">{isWaiting && 'A refresh is waiting its turn.'}</Notice>
                <Notice tone="warn">{explanation.warning}</Notice>
                <Facts facts={factsOf(explanation)} />
              </>
            )}
          </Loaded>
        ) : (
          <Empty>Ask why a document is, or is not, in the outputs.</Empty>
        )}
      </Card>
      {live.data?.indexed && <Indexed key={live.data.id} {...live.data} />}
    </>
  )
}
