import { amend } from '../store/amend.ts'
import type { Ledger } from '../store/job-writer.ts'
import { recordPages } from '../store/store.ts'
import { reviseQueue } from './bulk.ts'
import type { Circumstances } from './plan.ts'
import { joinRun, reach, requeue, standingSpec, unqueue } from './rules/reach.ts'
import { dueTime } from './rules/revisit.ts'

/** Deals with what earlier runs left in the queue. It is safe to repeat after a kill. */
async function clearLeftovers(ledger: Ledger, at: Circumstances): Promise<void> {
  const { run } = at
  const { handOver } = ledger.state
  await reviseQueue(ledger, (record) => {
    if (record.run === run.number) return undefined
    if (handOver || record.standing) return joinRun(record, at)
    // The source may no longer lead here, so only a link or a seed may bring it into this run.
    return amend(unqueue(record), { interrupted: true })
  })
  await ledger.revise('following', (record) =>
    handOver || record.run === run.number
      ? undefined
      : amend(record, { follow: undefined, interrupted: true }),
  )
}

async function queueDueItems(ledger: Ledger, at: Circumstances): Promise<void> {
  for await (const records of recordPages(ledger.reader, 'revisit')) {
    const due = records.filter(({ revisit }) => revisit && dueTime(revisit, at.now) <= at.now)
    await ledger.commit(async (batch) => {
      for (const record of await batch.read(due.map(({ id }) => id))) batch.put(requeue(record, at))
    })
    if (due.length < records.length) return
  }
}

/** Puts in the queue what a run starts with, apart from what `seed` gives. */
export async function prepareQueue(ledger: Ledger, at: Circumstances): Promise<void> {
  await clearLeftovers(ledger, at)
  if (at.run.kind === 'revisit') return queueDueItems(ledger, at)
  await ledger.revise('standing', (record) => reach(record, standingSpec(record), {}, at))
}

/** Gives the failures of a run that is being resumed a fresh set of tries. */
export async function retryFailures(ledger: Ledger, at: Circumstances): Promise<void> {
  await ledger.revise('failed', (record) =>
    record.run === at.run.number ? requeue(amend(record, { passes: undefined }), at) : undefined,
  )
}

/** An output was emptied while the run was halted, so what the run had delivered must be redone. */
export async function redoRun(ledger: Ledger, at: Circumstances): Promise<void> {
  await ledger.revise(
    (record) => record.run === at.run.number && record.delivered === true,
    (record) => requeue(record, at),
  )
}
