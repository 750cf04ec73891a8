import type { Needs } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { resolveConnection } from '../definitions/editing.ts'
import { resolveJob } from '../definitions/resolve-job.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { messageOf } from '../errors.ts'

type CheckDeps = Needs<'catalog' | 'pluginCalls' | 'scrubber'>

const CHECK_MS = 30_000

/** The result of testing one step. `tested` is false if its plugin has no `check`. */
export interface CheckResult {
  job?: string
  connection?: string
  kind?: string
  plugin?: string
  ok: boolean
  tested: boolean
  message?: string
}

async function checkStep(
  step: ResolvedStep,
  job: string,
  definitions: Definitions,
  deps: CheckDeps,
): Promise<CheckResult> {
  const { pluginCalls, scrubber } = deps
  const about = {
    job: job || undefined,
    connection: step.connection,
    kind: step.plugin.kind,
    plugin: step.plugin.name,
  }
  const timeout = Math.min(definitions.jobs.get(job)?.value?.itemTimeout ?? CHECK_MS, CHECK_MS)
  try {
    const answer = await pluginCalls.invoke(step, 'check', [], {
      jobContext: definitions.jobContextFor(job),
      timeout,
      discardResult: true,
    })
    return { ...about, ok: true, tested: answer !== undefined }
  } catch (error) {
    return { ...about, ok: false, tested: true, message: scrubber.scrub(messageOf(error)) }
  }
}

export async function checkConnection(
  name: string,
  definitions: Definitions,
  deps: CheckDeps,
): Promise<CheckResult> {
  return checkStep(resolveConnection(name, definitions, deps), '', definitions, deps)
}

/** Tests every step of a job as the job uses it. A mistake in its definition is thrown. */
export async function checkJob(
  job: string,
  definitions: Definitions,
  deps: CheckDeps,
): Promise<CheckResult[]> {
  const { steps } = resolveJob(job, definitions, deps.catalog)
  await deps.pluginCalls.validate(steps, definitions.resolveContextFor(job, deps.catalog).locate)
  return Promise.all(steps.map((step) => checkStep(step, job, definitions, deps)))
}
