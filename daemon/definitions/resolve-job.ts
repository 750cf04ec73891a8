import { resolvePath } from 'trawld/sdk'
import type { JobSettings } from '../config/job-schema.ts'
import { mapValues } from '../config/json-schema.ts'
import { ConfigError } from '../config/problems.ts'
import { digest } from '../digest.ts'
import type { JobContext, RunSetup } from '../runner/protocol.ts'
import type { JobState } from '../store/records.ts'
import type { Plan } from '../sync/plan.ts'
import {
  forRunner,
  identityOf,
  type ResolveContext,
  type ResolvedStep,
  requirePlugin,
  resolveStep,
} from './resolve-step.ts'

/** A job's definition with every step resolved: all that a run is made from. */
export interface ResolvedJob {
  settings: JobSettings
  /** Absent for a job that is being deleted, which needs only its outputs. */
  repository?: ResolvedStep
  transformations: ResolvedStep[]
  outputs: ResolvedStep[]
  /** A hash of the attachments' contents, once a run has taken it. */
  attached?: string
}

export function resolveSteps(
  settings: JobSettings,
  context: ResolveContext,
  outputsOnly = false,
): ResolvedJob {
  const at = (...path: (string | number)[]) => ['jobs', context.job, ...path]
  const outputs = settings.outputs.map((step, index) =>
    resolveStep('output', step, at('outputs', index), context),
  )
  const targets = outputs.map(({ plugin, options }) => digest([plugin.name, options]))
  const repeated = targets.findIndex((target, index) => targets.indexOf(target) < index)
  if (repeated >= 0) {
    const message = 'this is the same target as an earlier output'
    throw new ConfigError([{ path: at('outputs', repeated), message }], context.locate)
  }
  if (outputsOnly) {
    return {
      settings,
      transformations: [],
      outputs: outputs.map((step) => ({ ...step, transformations: [] })),
    }
  }
  return {
    settings,
    repository: resolveStep('repository', settings.repository, at('repository'), context),
    transformations: settings.transformations.map((step, index) =>
      resolveStep('transformation', step, at('transformations', index), context),
    ),
    outputs,
  }
}

export function resolveNotifications(
  { notifications }: JobSettings,
  context: ResolveContext,
): ResolvedStep[] {
  return notifications.map((step, index) =>
    resolveStep('notification', step, ['jobs', context.job, 'notifications', index], context),
  )
}

export function stepsOf({ repository, transformations, outputs }: ResolvedJob): ResolvedStep[] {
  const branches = outputs.flatMap((output) => [...output.transformations, output])
  return [...(repository ? [repository] : []), ...transformations, ...branches]
}

/**
 * A run keeps the definition that it started with. What applies at once is the plugins' code, the
 * throttles, and the options that are no part of a step's identity: credentials, hosts and tuning.
 */
export function refreshJob(
  kept: ResolvedJob,
  latest: ResolvedJob | undefined,
  context: ResolveContext,
): ResolvedJob {
  const candidates = latest ? stepsOf(latest) : []
  const refresh = (step: ResolvedStep): ResolvedStep => {
    const { kind, name } = step.plugin
    const plugin = requirePlugin(kind, name, step.pathOf([]), context)
    const identity = identityOf(plugin, step.options, context)
    const twin = candidates.findIndex(
      (other) => other.plugin.kind === kind && other.identity === identity,
    )
    const { options } = twin < 0 ? step : (candidates.splice(twin, 1)[0] ?? step)
    return {
      ...step,
      plugin,
      identity,
      options,
      transformations: step.transformations.map(refresh),
    }
  }
  return {
    ...kept,
    settings: { ...kept.settings, throttles: (latest ?? kept).settings.throttles },
    repository: kept.repository && refresh(kept.repository),
    transformations: kept.transformations.map(refresh),
    outputs: kept.outputs.map(refresh),
  }
}

/** Two outputs that differ only in their hosts are told apart by their order. */
export function outputIds({ outputs }: ResolvedJob): string[] {
  return outputs.map(({ identity }, index) => {
    const twins = outputs.slice(0, index).filter((other) => other.identity === identity).length
    return twins === 0 ? identity : digest([identity, twins])
  })
}

/** Stands in for the generations of such twins, so that one that takes another's place is filled. */
export function twinMarks(resolved: ResolvedJob): Record<string, string> {
  const { outputs } = resolved
  const marks = outputIds(resolved).flatMap((id, index) => {
    const { identity, options } = outputs[index] as ResolvedStep
    const hasTwin = outputs.filter((other) => other.identity === identity).length > 1
    return hasTwin ? [[id, digest(options)]] : []
  })
  return Object.fromEntries(marks)
}

/** Changes with an edit that makes a half-done run worthless; not with a reload or a new password. */
export function definitionHash(resolved: ResolvedJob): string {
  const { arguments: values, attachments, maxHops } = resolved.settings
  return digest([stepsOf(resolved).map(({ identity }) => identity), values, attachments, maxHops])
}

export function planOf(resolved: ResolvedJob, state: JobState): Plan {
  const { settings, repository, transformations, outputs, attached } = resolved
  const version = ({ identity, plugin }: ResolvedStep) => [
    identity,
    plugin.revision ?? plugin.build,
  ]
  const trunk = [
    repository && version(repository),
    transformations.map(version),
    settings.arguments,
    attached,
  ]
  return {
    outputs: outputIds(resolved).map((id, index) => {
      const output = outputs[index] as ResolvedStep
      return {
        id,
        fingerprint: digest([
          trunk,
          output.transformations.map(version),
          settings.continuous?.expire,
        ]),
        epoch: state.outputs[id]?.epoch ?? 0,
      }
    }),
    retry: settings.retry,
    maxHops: settings.maxHops ?? repository?.plugin.maxHops,
    reportsDeletions: repository?.plugin.reportsDeletions,
    unlinkedFor: repository?.plugin.weakLinks ? settings.unlinkedFor : undefined,
    deletionGuard: settings.deletionGuard,
    continuous: settings.continuous,
  }
}

export function attachmentPaths(
  { attachments }: JobSettings,
  baseDir: string,
): Record<string, string> {
  return mapValues(attachments, (path) => resolvePath(baseDir, path))
}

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
