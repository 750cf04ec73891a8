import { itemStates, itemStatuses } from '../../lists.ts'
import { Card } from '../parts/basics.tsx'
import { Choice, Form, TextFilter } from '../parts/filters.tsx'
import { Items } from '../parts/items.tsx'
import type { TabProps } from '../parts/job-parts.tsx'
import { explainPath, jobPath, withQuery } from '../paths.ts'
import { go } from '../route.ts'

export function Documents({ job, query }: TabProps) {
  const keys = ['contains', 'prefix', 'state', 'status']
  const filter = Object.fromEntries(keys.map((key) => [key, query.get(key)]))
  const contains = query.get('contains') ?? ''
  return (
    <Card>
      <Form
        class="row"
        onValues={(values) => go(withQuery(jobPath(job.name, '/documents'), values))}
      >
        <TextFilter name="contains" label="Part of an id" typed={contains} />
        <Choice
          name="state"
          label="State"
          any="Any state"
          choices={itemStates}
          chosen={query.get('state')}
        />
        <Choice
          name="status"
          label="Last outcome"
          any="Any outcome"
          choices={itemStatuses}
          chosen={query.get('status')}
        />
        <button type="submit">Filter</button>
        <a href={`#${explainPath(job.name, { id: contains })}`}>Missing one?</a>
      </Form>
      <Items job={job} query={query} filter={filter} empty="No item matches." />
    </Card>
  )
}

export function Warnings(props: TabProps) {
  return (
    <Card>
      <p>These could not be read in full, so some of their text is not indexed.</p>
      <Items {...props} filter={{ warned: 'true' }} empty="Nothing has a warning." />
    </Card>
  )
}

export function Unlinked(props: TabProps) {
  return (
    <Card>
      <p>
        These still answer, but nothing links to them. They are kept current until the job's{' '}
        <code>unlinkedFor</code> has passed, and then deleted.
      </p>
      <Items {...props} filter={{ state: 'unlinked' }} empty="Every document is linked to." />
    </Card>
  )
}
