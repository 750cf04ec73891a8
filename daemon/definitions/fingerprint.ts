import { resolvePath } from '../../plugin-sdk/options.ts'
import { digest } from '../digest.ts'
import { attachmentDigest } from '../registry/attachment-digest.ts'
import type { JobState } from '../store/records.ts'
import type { Plan } from '../sync/plan.ts'
import { type ResolvedJob, stepsOf } from './resolve-job.ts'
import type { ResolvedStep } from './resolve-step.ts'

// The hashes that tell whether a job's documents, or its unfinished run, must be redone.

/** Two outputs that differ only in their hosts are told apart by their order. */
export function outputIds({ outputs }: ResolvedJob): string[] {
  return outputs.map(({ identity }, index) => {
    const twins = outputs.slice(0, index).filter((other) => other.identity === identity).length
    return twins === 0 ? identity : digest([identity, twins])
  })
}

/** Generations for such outputs, so that one that takes another's place in the list is filled. */
export function twinGenerations(resolved: ResolvedJob): Record<string, string> {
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
  const { settings, repository, transformations, outputs, attachmentsHash } = resolved
  const version = ({ identity, plugin }: ResolvedStep) => [
    identity,
    plugin.revision ?? plugin.build,
  ]
  const trunk = [
    repository && version(repository),
    transformations.map(version),
    settings.arguments,
    attachmentsHash,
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

/** The job, with a hash of what its attachments hold now. */
export async function withAttachments(resolved: ResolvedJob, baseDir: string) {
  const contents = Object.entries(resolved.settings.attachments).map(async ([name, path]) => [
    name,
    await attachmentDigest(resolvePath(baseDir, path)),
  ])
  const attachmentsHash = contents.length > 0 ? digest(await Promise.all(contents)) : undefined
  return { ...resolved, attachmentsHash }
}
