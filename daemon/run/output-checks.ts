import { embedStepOf } from '../definitions/embed-step.ts'
import { outputIds, planOf, twinGenerations } from '../definitions/fingerprint.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { toFailure } from '../runner/failure.ts'
import type { ToRunner } from '../runner/protocol.ts'
import type { JobState, RunState } from '../store/records.ts'
import { redoRun } from '../sync/prepare.ts'
import { reconcile, storeListing } from '../sync/reconcile.ts'
import type { Listed } from '../sync/results.ts'
import { bindCursors } from '../sync/rules/cursor.ts'
import type { Run } from './run.ts'

// What a run learns of its outputs before it writes to them.

/**
 * Raises the epoch of each output that must be filled again: its generation has changed, or the
 * records came from a backup and it cannot list. Resolves to the outputs that can be listed.
 */
export async function checkOutputs(run: Run): Promise<string[]> {
  const { writer, queue } = run
  // A dry run opens no output, and so finds none.
  const found = await run.withRunner(({ rpc }) => rpc.call('inspectOutputs'))
  const { job } = run
  const listable = outputIds(job).filter((id, at) => found[id]?.lists && job.outputs[at]?.reconcile)
  const twins = twinGenerations(job)
  let anyReplaced = false
  await writer.commit((tx) => {
    const { outputs, restores } = tx.state
    for (const id of Object.keys(found)) {
      const before = outputs[id] ?? { epoch: 0 }
      const generation = found[id]?.generation ?? twins[id] ?? before.generation
      const isReplaced = generation !== before.generation
      const isUnknown = before.restores !== restores && !listable.includes(id)
      const epoch = before.epoch + Number(isReplaced || isUnknown)
      outputs[id] = { ...before, epoch, generation, restores }
      anyReplaced ||= isUnknown || (isReplaced && before.generation !== undefined)
    }
    noteEmbedders(job, tx.state, { allRedone: false })
    queue.setPlan(planOf(run.job, tx.state))
    bindCursors(tx.state, tx.run, queue.plan)
    if (anyReplaced) arrangeRefill(tx.state, tx.run)
  })
  if (anyReplaced) run.log.info('an output was emptied or replaced, so it is being filled again')
  if (run.state.mustRedo) {
    await redoRun(writer, queue.ruleContext())
    await writer.commit((tx) => void delete tx.run.mustRedo)
  }
  return listable
}

/** Only a crawl that has yet to reach its deletions can fill an output. */
function arrangeRefill(state: JobState, run: RunState): void {
  if (run.kind !== 'crawl' || run.phase === 'deleting') {
    const cause = 'An output was emptied or replaced, so another run follows to fill it.'
    run.causes = [...(run.causes ?? []), cause]
    state.runWanted = true
  } else if (run.phase === 'crawling') {
    run.mustRedo = true
  }
}

/** Two models' vectors cannot be compared, so a search must know whose an output holds. */
export function noteEmbedders(
  job: ResolvedJob,
  state: JobState,
  { allRedone }: { allRedone: boolean },
) {
  for (const [at, id] of outputIds(job).entries()) {
    const output = state.outputs[id]
    const { identity } = embedStepOf(job, job.outputs[at] as ResolvedStep) ?? {}
    if (!output || output.embedder === identity) continue
    output.embedder = allRedone || output.embedder === undefined ? identity : 'mixed'
  }
}

/** An output that cannot be listed now is still written to, and the next run asks it again. */
export async function reconcileOutputs(run: Run, listable: string[]): Promise<void> {
  const { writer, signal } = run
  const causes: string[] = []
  for (const output of run.queue.plan.outputs) {
    const { id, epoch } = output
    const isKnown = run.state.mode !== 'full' && writer.state.outputs[id]?.reconciled === epoch
    if (isKnown || !listable.includes(id)) continue
    try {
      await run.withRunner(({ rpc }) => storeListing(writer, listingOf(rpc, id)))
    } catch (error) {
      signal.throwIfAborted()
      const reason = run.scrub(toFailure(error).reason)
      causes.push(`An output could not be listed, and may hold the wrong records: ${reason}`)
      await writer.commit(({ state }) => void delete state.outputs[id]?.reconciled)
      continue
    }
    await reconcile(writer, output, signal)
  }
  if (causes.length > 0) await writer.commit((tx) => void Object.assign(tx.run, { causes }))
}

async function* listingOf(rpc: ToRunner, output: string): AsyncGenerator<Listed[]> {
  for (let first = true; ; first = false) {
    const page = await rpc.call('list', { output, first })
    if (page.length === 0) return
    yield page
  }
}
