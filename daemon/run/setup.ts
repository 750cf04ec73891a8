import { outputIds } from '../definitions/fingerprint.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import { forRunner } from '../definitions/resolve-step.ts'
import type { JobContext, RunSetup } from '../runner/protocol.ts'

/** A job as its runners get it. */
export function setupOf(resolved: ResolvedJob, jobContext: JobContext, dry?: boolean): RunSetup {
  const { concurrency, batchSize, retry, itemTimeout, continuous } = resolved.settings
  const ids = outputIds(resolved)
  return {
    jobContext,
    repository: resolved.repository && forRunner(resolved.repository),
    transformations: resolved.transformations.map(forRunner),
    outputs: resolved.outputs.map((output, index) => ({
      ...forRunner(output),
      id: ids[index] as string,
      transformations: output.transformations.map(forRunner),
    })),
    concurrency: concurrency ?? resolved.repository?.plugin.concurrency,
    batchSize,
    retry,
    itemTimeout,
    expire: continuous?.expire,
    dry,
  }
}
