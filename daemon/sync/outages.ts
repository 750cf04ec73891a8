import { countOf, hasParts, holdsParts, isWithheld } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import { recordPages } from '../store/store.ts'
import type { Transaction } from '../store/transaction.ts'
import type { Plan, RuleContext } from './plan.ts'
import type { ItemResult } from './results.ts'
import { followLinks } from './rules/links.ts'
import { forgetVersion, judgeUndecided, noteText, offerText } from './rules/outage.ts'
import { requeue } from './rules/reach.ts'

/** Loads the counts that these new texts will be judged by. A first crawl needs none. */
export function loadTextCounts<Message extends { text?: string }>(
  tx: Transaction,
  messages: Message[],
  recordOf: (message: Message) => ItemRecord | undefined,
): Promise<void> {
  const anyWithheld = countOf(tx.state, 'withheld') > 0
  const texts: string[] = []
  for (const message of messages) {
    const { text } = message
    const record = text && recordOf(message)
    if (record && text !== record.text && (anyWithheld || holdsParts(record))) texts.push(text)
  }
  return tx.loadTexts(texts)
}

/** Judges the text of a write that is about to be made. */
export function judgeText(
  tx: Transaction,
  record: ItemRecord,
  { text, acl }: Pick<ItemResult, 'text' | 'acl'>,
  plan: Plan,
): { record: ItemRecord; withheld: boolean } {
  if (text === undefined) return { record, withheld: false }
  const judged = offerText(record, { text, acl }, tx.textCounts(text), plan)
  return { record: judged, withheld: isWithheld(judged) }
}

/** Judges the text of a result that came with no write, but may cost the item its copy or its links. */
export function judgeUnwritten(
  tx: Transaction,
  record: ItemRecord,
  result: ItemResult,
  plan: Plan,
) {
  const { text, found, wrote, failure, outputs = {} } = result
  // Its last text is forgotten: if that was an error page, its former links would be followed for ever.
  const showsNoText = text === undefined && found && found.status !== 'unchanged' && !failure
  if (showsNoText) return { record: noteText(record, undefined), result }
  if (text === undefined || wrote || result.withheld) return { record, result }
  const isHarmless = !failure && (!holdsParts(record) || Object.values(outputs).some(hasParts))
  if (isHarmless) return { record: noteText(record, text), result }
  const judged = judgeText(tx, record, { text, acl: failure && result.acl }, plan)
  return { record: judged.record, result: { ...result, withheld: judged.withheld } }
}

/** The texts that are being held as error pages. */
export async function outageTexts(writer: JobWriter): Promise<Set<string | undefined>> {
  const texts = new Set<string | undefined>()
  if (countOf(writer.state, 'withheld') === 0) return texts
  for await (const records of recordPages(writer.reader, 'withheld')) {
    for (const { withheld } of records) if (withheld?.state === 'held') texts.add(withheld.text)
  }
  return texts
}

/** Holds this run's undecided texts if they turned out to be many, and otherwise redoes their items. */
export async function judgeUndecidedTexts(writer: JobWriter, ctx: RuleContext): Promise<number> {
  const isDue = ({ withheld, outcome }: ItemRecord) =>
    withheld?.state === 'undecided' && outcome?.withheld && outcome.run === ctx.run.number
  let judgedCount = 0
  for await (const ids of writer.pages('withheld')) {
    await writer.commit(async (tx) => {
      const due = (await tx.read(ids)).filter(isDue)
      const textOf = ({ withheld }: ItemRecord) => withheld?.text ?? ''
      await tx.loadTexts(due.map(textOf))
      for (const record of due) {
        const judged = judgeUndecided(record, tx.textCounts(textOf(record)))
        tx.put(isWithheld(judged) ? followLinks(judged, ctx) : requeue(judged, ctx))
        judgedCount++
      }
    })
  }
  return judgedCount
}

/** The first items to show an error page were let through, before it was known for one. */
export async function distrustErrorPages(writer: JobWriter, outages: Set<string | undefined>) {
  if (outages.size > 0) await writer.revise(({ text }) => outages.has(text), forgetVersion)
}
