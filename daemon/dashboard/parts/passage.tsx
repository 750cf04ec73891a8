import type { AclLevel } from 'trawld/sdk'
import { describeLevel } from '../../format.ts'
import { ExternalLink } from './basics.tsx'

/** Where a passage lies: under which headings, and at which address. */
export function Place(place: { headings?: unknown; citation?: unknown }) {
  // A plugin's own fields may have these names, and any value.
  const headings = Array.isArray(place.headings) ? place.headings : []
  const citation = typeof place.citation === 'string' ? place.citation : undefined
  if (headings.length === 0 && !citation) return null
  return (
    <small class="place text">
      {headings.length > 0 && <span>{headings.join(' › ')}</span>}
      {citation && <ExternalLink url={citation}>{citation}</ExternalLink>}
    </small>
  )
}

export function Permissions({ acl = [] }: { acl?: AclLevel[] }) {
  if (acl.length < 2) return <>Open to {describeLevel(acl[0] ?? {})}</>
  return (
    <>
      A reader must pass each of these:
      <ol>
        {acl.map((level, at) => (
          <li key={at}>{describeLevel(level)}</li>
        ))}
      </ol>
    </>
  )
}

/** These say where a part lies, which `Place` shows. */
const PLACING = ['citation', 'headings', 'follows']

export function describeFields(fields: Record<string, unknown> = {}) {
  const own = Object.entries(fields).filter(([name]) => !PLACING.includes(name))
  if (own.length === 0) return undefined
  return own.map(([name, value]) => (
    <div key={name}>
      <code>{name}</code> {typeof value === 'string' ? value : JSON.stringify(value)}
    </div>
  ))
}
