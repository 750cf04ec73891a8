import { amend } from '../../store/amend.ts'
import { hasParts, holdsParts, isWithheld } from '../../store/indexes.ts'
import type { ItemRecord, TextCounts, Withheld } from '../../store/records.ts'
import { APPROVED, HELD, presentText } from '../../store/text-counts.ts'
import type { Plan } from '../plan.ts'
import { isCurrent } from './delivery.ts'

// An error page that is served as a success looks like an edit, except that many documents
// turn into the same text. Copies of one document that change together count as one.

/** This many different texts that turn into one are an outage. */
const OUTAGE_SIZE = 4

export const WITHHELD = 'it has turned into the same text as other documents, as in an outage'

/** New permissions must reach the output, whatever the text is. */
function changesPermissions({ deliveries = {} }: ItemRecord, acl: string | undefined): boolean {
  if (acl === undefined) return false
  return Object.values(deliveries).some((copy) => hasParts(copy.parts) && copy.acl !== acl)
}

/** Whether a new text would replace one that the outputs hold. With none stored, it may be the same. */
function replacesText(record: ItemRecord, plan: Plan): boolean {
  return holdsParts(record) && (record.text !== undefined || isCurrent(record, plan))
}

function suspicionOf(record: ItemRecord, counts: TextCounts): Withheld['state'] | undefined {
  const formerTexts = new Set([...Object.keys(counts), presentText(record)]).size
  if (formerTexts >= OUTAGE_SIZE) return 'held'
  if (record.withheld?.state === 'released') return undefined
  // One that was held before may be showing the same error page, with a new date on it.
  return formerTexts > 1 || isWithheld(record) ? 'undecided' : undefined
}

/** Has the record take the text, or else withhold it. `counts` are those of the new text. */
export function offerText(
  record: ItemRecord,
  { text, acl }: { text: string; acl?: string },
  counts: TextCounts = {},
  plan: Plan,
): ItemRecord {
  const take = (formerText?: string) => amend(record, { text, formerText, withheld: undefined })
  const withhold = (state: Withheld['state']) => amend(record, { withheld: { text, state } })
  if (text === record.text) return record.withheld ? take(record.formerText) : record

  const isApproved = record.withheld?.state === 'approved' && record.withheld.text === text
  if (isApproved || counts[APPROVED]) return take(APPROVED)
  if (changesPermissions(record, acl)) return take()
  if (counts[HELD]) return withhold('held')
  if (!replacesText(record, plan)) return take()
  const suspicion = suspicionOf(record, counts)
  return suspicion ? withhold(suspicion) : take(presentText(record))
}

/** Notes a text that changes nothing in the outputs. */
export function noteText(record: ItemRecord, text: string | undefined): ItemRecord {
  return text === record.text ? record : amend(record, { text, formerText: undefined })
}

/** Holds or releases an undecided text, once the run has seen what became of the other items. */
export function judgeUndecided(record: ItemRecord, counts: TextCounts = {}): ItemRecord {
  if (record.withheld?.state !== 'undecided') return record
  const state = counts[HELD] ? 'held' : 'released'
  return amend(record, { withheld: { ...record.withheld, state } })
}

export function approveText(record: ItemRecord): ItemRecord {
  if (!record.withheld) return record
  return amend(record, { withheld: { ...record.withheld, state: 'approved' } })
}

/** The version may be the listing's, which would keep an error page after the source is mended. */
export function forgetVersion(record: ItemRecord): ItemRecord {
  const fetched = record.fetched && { ...record.fetched, version: undefined }
  return amend(record, { fetched, interrupted: true })
}
