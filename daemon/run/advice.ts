import type { RunSummary } from 'trawld/sdk'
import { count, describeCounts } from '../format.ts'
import type { EventDraft } from '../notifications/event-bus.ts'

export function adviceFor(summary: RunSummary): string | undefined {
  const { job, result, failed, held, heldChanges, unlinked, warnings } = summary
  if (result === 'failed') return `Nothing was lost. Mend the cause, then: trawld run ${job}`
  const ifTrue = heldChanges ? 'the held changes are right' : 'the held documents are really gone'
  const steps = [
    failed > 0 &&
      `The next run tries the failed items again; for their causes: trawld status ${job}`,
    held > 0 && `If ${ifTrue}: trawld job approve-deletions ${job}`,
    unlinked && `To list the unlinked documents: trawld job documents ${job} --state unlinked`,
    warnings && `For what could not be read in full: trawld status ${job}`,
  ]
  return steps.filter(Boolean).join('\n') || undefined
}

export function eventsOfEnd(run: RunSummary): EventDraft[] {
  const { job, result = 'succeeded', error, held, heldChanges, causes = [] } = run
  const verb = {
    succeeded: 'succeeded',
    partial: 'partly succeeded',
    failed: 'failed',
    aborted: 'was aborted',
  }[result]
  const message = [`The run of ${job} ${verb}: ${error ?? describeCounts(run)}`, ...causes].join(
    '. ',
  )
  const drafts: EventDraft[] = [{ type: `run.${result}`, run, message, advice: adviceFor(run) }]
  if (held > 0 && result === 'partial') {
    drafts.unshift({
      type: 'deletions.held',
      run,
      message: `${count(held)} ${heldChanges ? 'changes to' : 'deletions from'} ${job} are held, as too many to take on trust`,
      advice: adviceFor({ ...run, failed: 0, unlinked: 0, warnings: 0 }),
    })
  }
  return drafts
}
