import type { Change, ChangeFailure } from 'trawld/sdk'
import type { DaemonContext } from '../context.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import { deletes } from '../sync/record-key.ts'
import { forgetOutput } from '../sync/rules/deletion.ts'
import { distrustParts } from '../sync/rules/listing.ts'
import type { RetiredOutput, UsedOutputs } from './used-outputs.ts'

export interface Clearing {
  writer: JobWriter
  deps: DaemonContext
  used: UsedOutputs
  /** The job's settings, and the outputs that must keep their records. */
  resolved: ResolvedJob
  /** Throws if the clearing must stop. */
  check(): void
}

async function callOutput(
  { writer, deps, resolved: { settings } }: Clearing,
  step: ResolvedStep,
  method: 'generation' | 'write',
  argument?: Change[],
): Promise<unknown> {
  const jobContext = deps.definitions.jobContextFor(writer.job, settings)
  const invocation = { method, argument, jobContext, timeout: settings.itemTimeout }
  return (await deps.pluginCalls.call(step, invocation))?.result
}

/** Two spellings of one target, such as a table with and without its schema, have one generation. */
async function isStillInUse(clearing: Clearing, step: ResolvedStep): Promise<boolean> {
  const alike = clearing.resolved.outputs.filter(({ plugin }) => plugin.name === step.plugin.name)
  const targetOf = async (output: ResolvedStep) =>
    (await callOutput(clearing, output, 'generation'))?.toString().split('#')[0]
  const target = alike.length > 0 ? await targetOf(step) : undefined
  for (const other of target === undefined ? [] : alike) {
    if ((await targetOf(other)) === target) return true
  }
  return false
}

async function deleteRecords(
  clearing: Clearing,
  step: ResolvedStep,
  output: string,
  ids: string[],
) {
  const { writer, resolved } = clearing
  const changes = await writer.commit(async (tx) => {
    return (await tx.read(ids)).flatMap((record) => {
      const { parts = {}, epoch = 0 } = record.deliveries?.[output] ?? {}
      tx.put(distrustParts(record, { id: output, epoch }, Object.keys(parts)))
      return deletes(writer.job, record.id, Object.keys(parts))
    })
  })
  for (let at = 0; at < changes.length; at += resolved.settings.batchSize) {
    clearing.check()
    const tx = changes.slice(at, at + resolved.settings.batchSize)
    const [refusal] = (await callOutput(clearing, step, 'write', tx)) as ChangeFailure[]
    if (refusal) throw new Error(`${step.plugin.name} refused a deletion: ${refusal.reason}`)
  }
}

/** Removes the job's documents from a retired output, and forgets it. Cut short, it can be repeated. */
export async function clearOutput(
  clearing: Clearing,
  output: RetiredOutput,
  keepDocuments = false,
) {
  const { writer, deps, used } = clearing
  const step = keepDocuments ? undefined : output.resolve()
  const obstacle = step && deps.coordinator.obstacle(writer.job, [step])
  if (obstacle) throw obstacle
  const target = step && !(await isStillInUse(clearing, step)) ? step : undefined

  const isThere = ({ deliveries }: ItemRecord) => deliveries?.[output.id] !== undefined
  for await (const ids of writer.pages('all', isThere)) {
    clearing.check()
    if (target) await deleteRecords(clearing, target, output.id, ids)
    await writer.commit(async (tx) => {
      for (const record of await tx.read(ids)) tx.put(forgetOutput(record, output.id))
    })
  }
  await writer.commit(({ state }) => {
    // A new epoch voids any cursor, so that the output is filled if it is put back.
    state.outputs[output.id] = { epoch: (state.outputs[output.id]?.epoch ?? 0) + 1 }
    // If the target was another's after all, the next run finds what it lacks.
    for (const other of Object.values(state.outputs)) other.reconciled = undefined
  })
  await used.forget(output.id)
}

/** The last step of deleting a job's documents. */
export async function clearRetiredOutputs(clearing: Clearing): Promise<void> {
  const { used, resolved, deps, writer } = clearing
  for (const id of used.idsOutside(resolved)) {
    const output = used.retired(id)
    if (output) await clearOutput({ ...clearing, resolved: { ...resolved, outputs: [] } }, output)
    else {
      const message = 'Its documents stay in a former output, whose options are no longer known'
      deps.log.warn({ job: writer.job }, message)
    }
  }
}
