import type { ComponentChildren } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { count } from '../../format.ts'
import type { Groups } from '../../reports/groups.ts'
import type { Page } from '../../reports/listings.ts'
import { useLive } from '../live.ts'
import { hereWith } from '../route.ts'
import { Empty, Loaded } from './basics.tsx'

interface Props<Entry> {
  /** With its query, which must not be empty. */
  path: string
  /** The query of the view's address. */
  query: URLSearchParams
  empty: string
  busy?: boolean
  children(entries: Entry[]): ComponentChildren
}

/** Cursors only lead forward, so the way back is known only for pages that this tab has turned. */
const pageBefore = new Map<string, string>()

function OnePage<Entry>({
  path,
  cursor,
  empty,
  busy = false,
  children,
}: Props<Entry> & { cursor: string }) {
  const pathAt = (at: string) => (at ? `${path}&cursor=${encodeURIComponent(at)}` : path)
  const [from, setFrom] = useState(cursor)
  const page = useLive<Page<Entry> & Pick<Groups, 'sampled'>>(pathAt(from), () => busy)
  // A filter may match nothing in one stretch of a large job, and then the search goes on.
  const skipTo = page.data?.items.length === 0 ? page.data.next : undefined
  useEffect(() => {
    if (skipTo) setFrom(skipTo)
  }, [skipTo])
  if (skipTo || (from !== cursor && !page.data && !page.error)) {
    return <Empty>Nothing so far. Looking further…</Empty>
  }

  const before = pageBefore.get(pathAt(cursor))
  return (
    <Loaded from={page}>
      {({ items, next, sampled }) => (
        <>
          {items.length > 0 ? (
            children(items)
          ) : (
            <Empty>{cursor ? 'There are no more.' : empty}</Empty>
          )}
          {sampled && <small>These figures are from the first {count(sampled)} items.</small>}
          {(next || cursor) && (
            <nav class="actions pager" aria-label="Pages">
              {cursor && (
                <a class="button" href={hereWith('cursor', before)}>
                  {before === undefined ? 'First' : 'Previous'}
                </a>
              )}
              {next && (
                <a
                  class="button"
                  href={hereWith('cursor', next)}
                  onClick={() => pageBefore.set(pathAt(next), cursor)}
                >
                  Next
                </a>
              )}
            </nav>
          )}
        </>
      )}
    </Loaded>
  )
}

/** The page of a report that the address names. */
export function Paged<Entry>(props: Props<Entry>) {
  const cursor = props.query.get('cursor') ?? ''
  return <OnePage key={`${props.path} ${cursor}`} {...props} cursor={cursor} />
}
