import { countOf, hasParts, holdsParts, isWithheld } from '../store/indexes.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import { recordPages } from '../store/store.ts'
import type { Batch } from '../store/transaction.ts'
import type { Circumstances, Plan } from './plan.ts'
import type { Report } from './results.ts'
import { followLinks } from './rules/links.ts'
import { forgetVersion, judgeSuspect, noteText, offerText } from './rules/outage.ts'
import { requeue } from './rules/reach.ts'

/** Loads the counts that these new texts will be judged by. A first crawl needs none. */
export function loadTextCounts<Message extends { text?: string }>(
  batch: Batch,
  messages: Message[],
  recordOf: (message: Message) => ItemRecord | undefined,
): Promise<void> {
  const anyWithheld = countOf(batch.state, 'withheld') > 0
  const texts: string[] = []
  for (const message of messages) {
    const { text } = message
    const record = text && recordOf(message)
    if (record && text !== record.text && (anyWithheld || holdsParts(record))) texts.push(text)
  }
  return batch.loadTexts(texts)
}

/** Judges the text of a write that is about to be made. */
export function judgeText(
  batch: Batch,
  record: ItemRecord,
  { text, acl }: Pick<Report, 'text' | 'acl'>,
  plan: Plan,
): { record: ItemRecord; withheld: boolean } {
  if (text === undefined) return { record, withheld: false }
  const judged = offerText(record, { text, acl }, batch.textCounts(text), plan)
  return { record: judged, withheld: isWithheld(judged) }
}

/** Judges the text of a report that came with no write, but may cost the item its copy or its links. */
export function judgeUnwritten(batch: Batch, record: ItemRecord, report: Report, plan: Plan) {
  const { text, found, wrote, failure, outputs = {} } = report
  // Or an error page that it once showed would go on keeping its former links alive.
  const showsNoText = text === undefined && found && found.status !== 'unchanged' && !failure
  if (showsNoText) return { record: noteText(record, undefined), report }
  if (text === undefined || wrote || report.withheld) return { record, report }
  const isHarmless = !failure && (!holdsParts(record) || Object.values(outputs).some(hasParts))
  if (isHarmless) return { record: noteText(record, text), report }
  const judged = judgeText(batch, record, { text, acl: failure && report.acl }, plan)
  return { record: judged.record, report: { ...report, withheld: judged.withheld } }
}

/** The texts that are being held as error pages. */
export async function outageTexts(ledger: Ledger): Promise<Set<string | undefined>> {
  const texts = new Set<string | undefined>()
  if (countOf(ledger.state, 'withheld') === 0) return texts
  for await (const records of recordPages(ledger.reader, 'withheld')) {
    for (const { withheld } of records) if (withheld?.state === 'held') texts.add(withheld.text)
  }
  return texts
}

/** Holds this run's suspects if they turned out to be many, and otherwise has them done again. */
export async function judgeSuspects(ledger: Ledger, at: Circumstances): Promise<number> {
  const isDue = ({ withheld, outcome }: ItemRecord) =>
    withheld?.state === 'suspect' && outcome?.withheld && outcome.run === at.run.number
  let judgedCount = 0
  for await (const ids of ledger.pages('withheld')) {
    await ledger.commit(async (batch) => {
      const suspects = (await batch.read(ids)).filter(isDue)
      const textOf = ({ withheld }: ItemRecord) => withheld?.text ?? ''
      await batch.loadTexts(suspects.map(textOf))
      for (const suspect of suspects) {
        const judged = judgeSuspect(suspect, batch.textCounts(textOf(suspect)))
        batch.put(isWithheld(judged) ? followLinks(judged, at) : requeue(judged, at))
        judgedCount++
      }
    })
  }
  return judgedCount
}

/** The first items to show an error page were let through, before it was known for one. */
export async function distrustErrorPages(ledger: Ledger, outages: Set<string | undefined>) {
  if (outages.size > 0) await ledger.revise(({ text }) => outages.has(text), forgetVersion)
}
