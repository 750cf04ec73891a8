import { useContext, useState } from 'preact/hooks'
import type { SearchHit } from 'trawld/sdk'
import { counted, markedRuns } from '../../format.ts'
import type { Found } from '../../plugin-calls/search/found.ts'
import { SignedIn, useMay } from '../access.ts'
import type { Reply } from '../api.ts'
import { useLive } from '../live.ts'
import { Card, Empty, ExternalLink, Heading, Loaded, Notice } from '../parts/basics.tsx'
import { Choice, Form, TextFilter } from '../parts/filters.tsx'
import { ItemLink } from '../parts/items.tsx'
import { IndexedText } from '../parts/markdown.tsx'
import { Pager } from '../parts/paged.tsx'
import { Place } from '../parts/passage.tsx'
import { withQuery } from '../paths.ts'
import { go, hereWith } from '../route.ts'

const HITS = 20
const modes: Record<Found['mode'], string> = {
  keyword: 'keywords',
  semantic: 'meaning',
  hybrid: 'keywords and meaning',
}

function Hit({ hit }: { hit: SearchHit }) {
  const [isOpen, setOpen] = useState(false)
  return (
    <li class="text">
      <h2>
        <ExternalLink url={hit.citation ?? hit.url}>{hit.title || hit.id}</ExternalLink>
      </h2>
      <Place {...hit} />
      <p>
        {markedRuns(hit).map(([text, marked], index) =>
          marked ? <mark key={index}>{text}</mark> : text,
        )}
      </p>
      <small>
        {hit.job} · {useMay('read') ? <ItemLink job={hit.job} id={hit.id} /> : hit.id}
      </small>
      {hit.text && (
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>The whole passage</summary>
          {isOpen && <IndexedText {...hit} />}
        </details>
      )}
    </li>
  )
}

function Hits({ found, offset }: { found: Found; offset: number }) {
  const { items, total, mode, corrections = {}, warnings } = found
  const page = (at: number) => hereWith('offset', at > 0 ? String(at) : undefined)
  const respelt = Object.entries(corrections).map(([typed, used]) => `${used} in place of ${typed}`)
  return (
    <>
      <Notice tone="warn">{warnings?.join('\n')}</Notice>
      <Notice tone="info">{respelt.length > 0 && `Searched for ${respelt.join(', ')}.`}</Notice>
      <Pager
        label={`${counted(total, 'document')}, by ${modes[mode]}`}
        before={offset > 0 ? { label: 'Previous', href: page(offset - HITS) } : undefined}
        next={items.length > HITS ? { href: page(offset + HITS) } : undefined}
      />
      {items.length === 0 && <Empty>Nothing matches.</Empty>}
      <ol class="hits">
        {items.slice(0, HITS).map((hit) => (
          <Hit key={`${hit.job} ${hit.id} ${hit.part}`} hit={hit} />
        ))}
      </ol>
    </>
  )
}

/** The jobs that the token may know of. */
function useJobNames(): string[] {
  const { jobs = [] } = useContext(SignedIn)
  const { data } = useLive<Reply<'listJobs'>>(useMay('read') ? '/jobs' : undefined)
  return data?.filter(({ state }) => state !== 'retired').map(({ name }) => name) ?? jobs
}

export function Search({ query }: { query: URLSearchParams }) {
  const { q, job, mode, user, filter } = Object.fromEntries(query)
  const offset = Number(query.get('offset')) || 0
  const all = useMay('admin') && !user ? 'true' : undefined
  const conditions = filter?.split(';').map((condition) => condition.trim())
  // One hit more than is shown tells whether there is a next page.
  const asked = { q, job, mode, user, filter: conditions, offset, limit: HITS + 1, all }
  const live = useLive<Found>(q ? withQuery('/search', asked) : undefined)
  const jobs = [...new Set([...useJobNames(), ...(job ? [job] : [])])]
  return (
    <>
      <Heading title="Search" />
      <Card>
        <Form onValues={(values) => go(withQuery('/search', values))}>
          <div class="row">
            <TextFilter name="q" label="Words" placeholder='A question, or "a phrase"' typed={q} />
            <button type="submit" class="primary">
              Search
            </button>
          </div>
          <div class="row">
            <TextFilter
              name="filter"
              label="Filters"
              placeholder="Filters, such as type=pdf; modified>=2026"
              typed={filter}
            />
            <TextFilter name="user" label="As this user" typed={user} />
            {jobs.length > 0 && (
              <Choice name="job" label="Job" any="Every job" choices={jobs} chosen={job} />
            )}
            <Choice
              name="mode"
              label="Mode"
              any="The best mode"
              choices={Object.keys(modes)}
              chosen={mode}
            />
          </div>
        </Form>
        {q ? (
          <Loaded from={live}>{(found) => <Hits found={found} offset={offset} />}</Loaded>
        ) : (
          <Empty>This searches what jobs have indexed.</Empty>
        )}
      </Card>
    </>
  )
}
