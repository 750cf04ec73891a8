import { itemVerdict } from '../../format.ts'
import type { Explanation } from '../../reports/explain.ts'
import { jobPath, withQuery } from '../api.ts'
import { useLive } from '../live.ts'
import { Badge, Card, Empty, Form, Loaded, Outside, When } from '../parts/basics.tsx'
import { go } from '../route.ts'
import { ItemLink, type TabProps } from './job-reports.tsx'

function Facts({ explanation }: { explanation: Explanation }) {
  const {
    job,
    id,
    url = id,
    state,
    reason,
    path,
    status,
    code,
    time,
    retries,
    version,
    next,
    outputs,
  } = explanation
  const facts = {
    Why: reason,
    Warning: explanation.warning,
    'Reached by': path && (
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
    'Failed tries': retries,
    Version: version,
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
  }
  return (
    <>
      <h2 class="text">
        <Outside url={url}>{id}</Outside> {itemVerdict({ state, status })}
      </h2>
      <dl class="facts">
        {Object.entries(facts).map(([label, value]) =>
          value ? (
            <div key={label}>
              <dt>{label}</dt>
              <dd class="text">{value}</dd>
            </div>
          ) : null,
        )}
      </dl>
    </>
  )
}

export function Explain({ job, query }: TabProps) {
  const id = query.get('id')
  const pathFor = (values: Record<string, string>) =>
    withQuery(jobPath(job.name, '/explain'), values)
  const live = useLive<Explanation>(id ? pathFor({ id }) : undefined)
  return (
    <Card>
      <Form class="row" key={id} onValues={(values) => go(pathFor(values))}>
        <input
          name="id"
          aria-label="Id, URL or path"
          placeholder="Id, URL or path"
          defaultValue={id ?? ''}
          required
        />
        <button type="submit">Explain</button>
      </Form>
      {id ? (
        <Loaded from={live}>{(explanation) => <Facts explanation={explanation} />}</Loaded>
      ) : (
        <Empty>Ask why a document is, or is not, in the outputs.</Empty>
      )}
    </Card>
  )
}
