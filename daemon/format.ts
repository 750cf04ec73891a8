import type { AclLevel, RunSummary, SearchHit } from 'trawld/sdk'

// Figures as people read them, in messages, on the command line and in the dashboard.

export function count(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`
}

export function elapsed(ms: number): string {
  const seconds = Math.abs(ms) / 1000
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)}s`
  if (seconds < 6000) return `${Math.round(seconds / 60)}m`
  return seconds < 172_800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86_400)}d`
}

export function relativeTime(time: string): string {
  const ms = Date.parse(time) - Date.now()
  return ms > 0 ? `in ${elapsed(ms)}` : `${elapsed(ms)} ago`
}

const countNames = [
  'added',
  'updated',
  'unchanged',
  'deleted',
  'skipped',
  'failed',
  'accepted',
  'held',
  'unlinked',
] as const

export function describeCounts(summary: RunSummary): string {
  const counts = countNames.flatMap((name) => {
    const value = summary[name]
    return value ? `${count(value)} ${name}` : []
  })
  if (summary.warnings) counts.push(counted(summary.warnings, 'warning'))
  const wasCutShort = summary.result === 'failed' || summary.result === 'aborted'
  // Only a run that has seen the whole source can say that it has none.
  const nothing = summary.incomplete ? 'no changes' : 'no documents'
  return counts.join(', ') || (wasCutShort ? 'nothing was changed' : nothing)
}

export function formatDuration(ms: number): string {
  return ms < 1000 ? `${ms}ms` : `${ms / 1000}s`
}

const verdicts = {
  waiting: 'is waiting in the queue',
  retrying: 'failed, and will be tried again',
  active: 'is being processed',
  held: 'is to be deleted, but that is held for approval',
  unlinked: 'is in the outputs, but nothing links to it',
  deleting: 'is to be deleted',
  indexed: 'is in the outputs',
  absent: 'is not in the outputs',
}

export function itemVerdict(item: { state?: keyof typeof verdicts; status?: string }): string {
  const { state, status } = item
  // An error ends a held deletion, so what is held after one is a text.
  if (state === 'held' && status === 'failed')
    return 'has a new text, but that is held for approval'
  // A deleted document leaves no record, so nothing can be said of its past.
  return verdicts[state ?? 'absent']
}

/** A hit's snippet in runs of text, each with whether it matched. */
export function markedRuns({ snippet, highlights }: SearchHit): [text: string, marked: boolean][] {
  const cuts = [0, ...highlights.flat()]
  return cuts.map((start, index) => [snippet.slice(start, cuts[index + 1]), index % 2 === 1])
}

/** Whom one level of a document's permissions lets in. */
export function describeLevel({ allow, deny = [], except = [] }: AclLevel): string {
  const allowed = allow ? allow.join(', ') || 'no one' : 'everyone'
  const unless = except.length > 0 ? ` unless also ${except.join(' or ')}` : ''
  return deny.length > 0 ? `${allowed}, but not ${deny.join(', ')}${unless}` : allowed
}

export function listed(names: string[], most = 10): string {
  const more = names.length - most
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${more} more` : '')
}
