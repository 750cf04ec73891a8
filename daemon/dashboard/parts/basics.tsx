import type { ComponentChildren } from 'preact'
import { useEffect } from 'preact/hooks'
import type { RunSummary } from 'trawld/sdk'
import { relativeTime } from '../../format.ts'
import type { Explanation } from '../../reports/explain.ts'
import type { ItemView } from '../../reports/item-view.ts'
import type { JobView } from '../../reports/job-view.ts'
import type { Live } from '../live.ts'
import { isWebAddress } from '../paths.ts'

export interface Children {
  children?: ComponentChildren
}

type Word =
  | JobView['state']
  | NonNullable<RunSummary['result']>
  | ItemView['state']
  | NonNullable<ItemView['status']>
  | NonNullable<Explanation['outputs']>[number]['holds']
  | 'loaded'
  | 'broken'
  | 'unknown'

type Tone = 'bad' | 'warn' | 'good' | 'info'

/** Any other word is grey. */
const tones: Partial<Record<Word, Tone>> = {
  running: 'info',
  active: 'info',
  succeeded: 'good',
  indexed: 'good',
  current: 'good',
  loaded: 'good',
  partial: 'warn',
  paused: 'warn',
  held: 'warn',
  unlinked: 'warn',
  retired: 'warn',
  retrying: 'warn',
  deleting: 'warn',
  uncertain: 'warn',
  outdated: 'warn',
  unknown: 'warn',
  failed: 'bad',
  blocked: 'bad',
  broken: 'bad',
}

export function Badge({ word }: { word?: string }) {
  return word ? <span class={`badge ${tones[word as Word] ?? ''}`}>{word}</span> : null
}

export function Heading({ title, badge, children }: Children & { title: string; badge?: string }) {
  useEffect(() => {
    document.title = `${title} · trawld`
  }, [title])
  return (
    <div class="heading">
      <h1>{title}</h1>
      <Badge word={badge} />
      <div class="actions">{children}</div>
    </div>
  )
}

export function Card({ title, children }: Children & { title?: string }) {
  return (
    <section class="card">
      {title && <h2>{title}</h2>}
      {children}
    </section>
  )
}

export function Notice({ tone = 'bad', children }: Children & { tone?: Tone }) {
  return children ? (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  ) : null
}

/** What is wrong, beside the control that it concerns. */
export function Problem({ children }: Children) {
  return children ? (
    <small class="problem" role="alert">
      {children}
    </small>
  ) : null
}

export function Empty({ children }: Children) {
  return <p class="empty">{children}</p>
}

/** Shows data once there is some, and until then that it is loading or why it cannot. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Live<T>
  children: (data: T) => ComponentChildren
}) {
  const { data, error } = from
  if (data === undefined && !error) {
    return <div class="loading" role="status" aria-label="Loading" />
  }
  // The page as a whole says when the daemon is out of reach.
  return (
    <>
      <Notice>{error && error.status > 0 && error.message}</Notice>
      {data !== undefined && children(data)}
      {data === undefined && error?.status === 0 && <Empty>Waiting for the daemon…</Empty>}
    </>
  )
}

export interface Figure {
  label: string
  value: ComponentChildren
  tone?: 'warn' | false
}

export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl class="figures">
      {figures.map(({ label, value, tone }) => (
        <div key={label} class={`card ${tone || ''}`}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}

/** Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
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
  )
}

const JUST_NOW_MS = 10_000

export function When({ time }: { time?: string }) {
  if (!time) return null
  const age = Date.now() - Date.parse(time)
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {age >= 0 && age < JUST_NOW_MS ? 'just now' : relativeTime(time)}
    </time>
  )
}

/** A crawled address becomes a link only if it is a web address. */
export function ExternalLink({ url, children }: Children & { url?: string }) {
  if (!url || !isWebAddress(url)) return <span>{children}</span>
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  )
}
