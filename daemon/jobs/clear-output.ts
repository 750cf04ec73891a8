import type { JobSettings } from '../config/job-schema.ts'
import type { Needs } from '../context.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { checkWriteResult } from '../runner/host/validate.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import { deletes } from '../sync/record-key.ts'
import { distrustParts } from '../sync/rules/output-listing.ts'
import { forgetOutput } from '../sync/rules/removal.ts'
import type { RetiredOutput, UsedOutputs } from './used-outputs.ts'

export type ClearingDeps = Needs<'clock' | 'definitions' | 'pluginCalls' | 'coordinator'>

export interface Clearing {
  writer: JobWriter
  deps: ClearingDeps
  used: UsedOutputs
  settings: JobSettings
  /** The outputs that must keep their records. */
  inUse: ResolvedStep[]
  /** Throws if the clearing must stop. */
  check(): void
}

function callOptions({ writer, deps, settings }: Clearing) {
  const jobContext = deps.definitions.jobContextFor(writer.job, settings)
  return { jobContext, timeout: settings.itemTimeout }
}

/** Two spellings of one target, such as a table with and without its schema, have one generation. */
async function isStillInUse(clearing: Clearing, step: ResolvedStep): Promise<boolean> {
  const alike = clearing.inUse.filter(({ plugin }) => plugin.name === step.plugin.name)
  if (alike.some(({ options }) => digest(options) === digest(step.options))) return true
  const targetOf = async (output: ResolvedStep) => {
    const answer = await clearing.deps.pluginCalls.invoke(
      output,
      'generation',
      [],
      callOptions(clearing),
    )
    return answer?.result?.toString().split('#')[0]
  }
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
  const { writer, settings, deps } = clearing
  const changes = await writer.commit(async (tx) => {
    return (await tx.read(ids)).flatMap((record) => {
      const { parts = {}, epoch = 0 } = record.deliveries?.[output] ?? {}
      tx.put(distrustParts(record, { id: output, epoch }, Object.keys(parts)))
      return deletes(writer.job, record.id, Object.keys(parts))
    })
  })
  for (let at = 0; at < changes.length; at += settings.batchSize) {
    clearing.check()
    const batch = changes.slice(at, at + settings.batchSize)
    const answer = await deps.pluginCalls.invoke(step, 'write', [batch], callOptions(clearing))
    const [refusal] = checkWriteResult(answer?.result)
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
