import type { ComponentChildren } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { count } from '../../format.ts'
import type { Groups } from '../../reports/groups.ts'
import type { Page } from '../../reports/listings.ts'
import { useLive } from '../live.ts'
import { hereWith } from '../route.ts'
import { Empty, Loaded } from './basics.tsx'

export const ROWS = 50

interface PagerProps {
  label: string
  before?: { label: string; href: string }
  next?: { href: string; onClick?(): void }
}

/** It comes before the rows and stays in sight, so the keyboard need not go through them. */
export function Pager({ label, before, next }: PagerProps) {
  return (
    <nav class="actions pager" aria-label="Pages">
      <small role="status">{label}</small>
      {before && (
        <a class="button" href={before.href}>
          {before.label}
        </a>
      )}
      {next && (
        <a class="button" {...next}>
          Next
        </a>
      )}
    </nav>
  )
}

/** Such as `51–100 of 2,300`. */
function describeRange(start: number | undefined, shown: number, total?: number): string {
  if (start === undefined) return total === undefined ? '' : `${count(total)} in all`
  const range = `${count(start + 1)}–${count(start + shown)}`
  return total === undefined ? `${range}, and there may be more` : `${range} of ${count(total)}`
}

interface Props<Entry> {
  /** With its query, which must not be empty. */
  path: string
  /** The query of the view's address. */
  query: URLSearchParams
  empty: string
  busy?: boolean
  children(entries: Entry[]): ComponentChildren
}

type Report<Entry> = Page<Entry> & Pick<Groups, 'sampled'> & { total?: number }

/** The previous cursor and first row number of each page reached by Next. The API gives neither. */
const visited = new Map<string, { before: string; start?: number }>()

/** The page of a report that the address names. */
export function Paged<Entry>({ path, query, empty, busy = false, children }: Props<Entry>) {
  const cursor = query.get('cursor') ?? ''
  const pathAt = (at: string) => (at ? `${path}&cursor=${encodeURIComponent(at)}` : path)
  // A filtered page can be empty and still have a `next`. Such pages are skipped.
  const [skipped, setSkipped] = useState<{ from: string; to: string }>()
  const isSkipping = skipped?.from === pathAt(cursor)
  const page = useLive<Report<Entry>>(pathAt(isSkipping ? skipped.to : cursor), () => busy)
  const { items = [], next, sampled, total } = page.data ?? {}
  const skipTo = items.length === 0 ? next : undefined
  useEffect(() => {
    if (skipTo) setSkipped({ from: pathAt(cursor), to: skipTo })
  }, [skipTo])
  if (skipTo || (isSkipping && !page.data && !page.error)) {
    return <Empty>Nothing so far. Looking further…</Empty>
  }

  const { before, start } = cursor ? (visited.get(pathAt(cursor)) ?? {}) : { before: '', start: 0 }
  const end = start === undefined ? undefined : start + items.length
  // The Next link stays while a page loads, so that it keeps the focus.
  const isLoading = !page.data && !page.error
  const noteVisit = () => next && visited.set(pathAt(next), { before: cursor, start: end })
  const back = {
    label: before === undefined ? 'First' : 'Previous',
    href: hereWith('cursor', before),
  }
  const onward = { href: hereWith('cursor', next ?? cursor), onClick: noteVisit }
  return (
    <>
      {(items.length > 0 || cursor) && (
        <Pager
          label={
            items.length > 0
              ? describeRange(start, items.length, next ? total : (end ?? total))
              : ''
          }
          before={cursor ? back : undefined}
          next={next || isLoading ? onward : undefined}
        />
      )}
      <Loaded from={page}>
        {() =>
          items.length > 0 ? (
            children(items)
          ) : (
            <Empty>{cursor ? 'There are no more.' : empty}</Empty>
          )
        }
      </Loaded>
      {sampled && <small>These figures are from the first {count(sampled)} items.</small>}
    </>
  )
}
