import { hasDraft } from '../forms/draft.ts'
import { pluginFor, type Usable, useUsable } from '../forms/steps.ts'
import { Badge, Heading, Loaded } from '../parts/basics.tsx'
import { withQuery } from '../paths.ts'
import { JobForm, newJobKey } from './job-form.tsx'

/** Most first jobs read one of these. */
const FIRST = ['filesystem', 'web']

function Gallery({
  title,
  sources,
}: {
  title: string
  sources: { name: string; description?: string }[]
}) {
  if (sources.length === 0) return null
  return (
    <section>
      <h2>{title}</h2>
      <ul class="gallery">
        {sources.map(({ name, description }) => (
          <li key={name} class="card">
            <a class="name" href={`#${withQuery('/new-job', { use: name })}`}>
              {name}
            </a>{' '}
            {hasDraft(newJobKey(name)) && <Badge word="draft" />}
            <small>{description}</small>
          </li>
        ))}
      </ul>
    </section>
  )
}

function Sources({ usable }: { usable: Usable }) {
  const repositories = usable.plugins
    .filter(({ kind }) => kind === 'repository')
    .sort((a, b) => FIRST.indexOf(b.name) - FIRST.indexOf(a.name))
  const connections = usable.connections.flatMap(({ name }) => {
    const plugin = pluginFor(name, 'repository', usable)
    return plugin ? { name, description: `A connection to ${plugin.name}` } : []
  })
  return (
    <>
      <Gallery title="Your connections" sources={connections} />
      <Gallery
        title="Your plugins"
        sources={repositories.filter(({ source }) => source !== 'bundled')}
      />
      <Gallery
        title="Where are the documents?"
        sources={repositories.filter(({ source }) => source === 'bundled')}
      />
    </>
  )
}

function ChooseSource() {
  return <Loaded from={useUsable()}>{(usable) => <Sources usable={usable} />}</Loaded>
}

export function NewJob({ query }: { query: URLSearchParams }) {
  const use = query.get('use')
  return (
    <>
      <Heading title="New job" />
      {use ? <JobForm key={use} use={use} /> : <ChooseSource />}
    </>
  )
}
