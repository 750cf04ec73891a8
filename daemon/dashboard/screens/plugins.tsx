import type { PluginListing } from '../../registry/catalog.ts'
import { useLive } from '../live.ts'
import { Badge, Card, Empty, Heading, Loaded } from '../parts/basics.tsx'
import { type Column, Table } from '../parts/table.tsx'

const basics: Column<PluginListing>[] = [
  { title: 'Name', cell: ({ name }) => <b>{name}</b> },
  { title: 'Kind', cell: ({ kind }) => kind },
]

const dropInColumns: Column<PluginListing>[] = [
  ...basics,
  { title: 'State', cell: ({ error }) => <Badge word={error ? 'broken' : 'loaded'} /> },
  {
    title: 'From',
    kind: 'text',
    cell: ({ source, error, kind, private: isPrivate }) => (
      <div>
        {!error?.startsWith(source) && <code>{source}</code>} {isPrivate && '(for one job)'}
        {error && <pre class="problem">{error}</pre>}
        {error && kind && !error.includes('already defines') && (
          <small>The last good version is still serving.</small>
        )}
      </div>
    ),
  },
]

const keyOf = ({ source, kind, name }: PluginListing) => `${source} ${kind} ${name}`

export function Plugins() {
  const live = useLive<PluginListing[]>('/plugins')
  return (
    <>
      <Heading title="Plugins" />
      <Loaded from={live}>
        {(plugins) => {
          const dropIns = plugins.filter(({ source }) => source !== 'bundled')
          const about: Column<PluginListing> = {
            title: 'About',
            kind: 'text',
            cell: ({ description }) => description,
          }
          return (
            <>
              <Card title="Dropped in">
                {dropIns.length > 0 ? (
                  <Table rows={dropIns} columns={dropInColumns} keyOf={keyOf} />
                ) : (
                  <Empty>
                    A plugin appears here as soon as it is saved in a plugin directory. To write
                    one: <code>trawld plugin new repository my-source</code>
                  </Empty>
                )}
              </Card>
              <Card title="Bundled">
                <Table
                  rows={plugins.filter((plugin) => !dropIns.includes(plugin))}
                  columns={[...basics, about]}
                  keyOf={keyOf}
                />
              </Card>
            </>
          )
        }}
      </Loaded>
    </>
  )
}
