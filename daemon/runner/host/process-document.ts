import { bodySize, type Change, type RawDocument } from 'trawld/sdk'
import { digest } from '../../digest.ts'
import { hasParts } from '../../store/indexes.ts'
import type { Parts } from '../../store/records.ts'
import type { Assignment, Report } from '../../sync/results.ts'
import { EXPIRED } from '../../sync/rules/revisit.ts'
import { toFailure } from '../failure.ts'
import { changesFor, type Records, recordsOf, textHash } from './changes.ts'
import type { Plugin } from './plugin.ts'
import { transformAll } from './transform.ts'

/** An item's report, which becomes true once these changes are written, by output identity. */
export interface Parcel {
  report: Report
  changes: Map<string, Change[]>
}

export interface Pipeline {
  job: string
  transformations: Plugin<'transformation'>[]
  branches: { id: string; transformations: Plugin<'transformation'>[] }[]
  expire?: number
}

/** Takes a fetched document through the transformations, and works out what each output needs. */
export async function pack(
  pipeline: Pipeline,
  item: Assignment,
  fetched: Report,
  document: RawDocument,
  now: number,
): Promise<Parcel> {
  const { job, expire } = pipeline
  const outputs: Record<string, Parts> = {}
  const changes = new Map<string, Change[]>()
  const text = textHash(item.id, document)
  const report: Report = {
    turn: fetched.turn,
    found: fetched.found,
    outputs,
    acl: document.acl && digest(document.acl),
    text: text instanceof Promise ? await text : text,
    bytes: document.body ? bodySize(document.body) : Buffer.byteLength(document.text ?? ''),
  }
  const skip = (reason?: string) =>
    report.found && { ...report.found, status: 'skipped' as const, reason }
  const whole = Object.assign(document, { id: item.id })
  if (item.url && !whole.url) whole.url = item.url
  const start = { pieces: [whole], split: false }

  try {
    if (expire) {
      const { hashes } = await recordsOf(job, start)
      const time = document.modified ? new Date(document.modified).getTime() : undefined
      report.dated = { hash: digest(hashes), time }
      const tooOld = time === undefined ? report.dated.hash === item.expired : time + expire <= now
      if (tooOld) {
        return { report: { ...report, outputs: undefined, found: skip(EXPIRED) }, changes }
      }
    }

    const trunk = await transformAll(pipeline.transformations, start)
    let trunkRecords: Records | undefined
    let reason = trunk.reason
    for (const { id, transformations } of pipeline.branches) {
      try {
        let records: Records
        if (transformations.length === 0) {
          trunkRecords ??= await recordsOf(job, trunk)
          records = trunkRecords
        } else {
          // A copy, since a step may edit its input, and the other outputs must not see that.
          const pieces = trunk.pieces.map(({ body, ...rest }) => ({
            ...structuredClone(rest),
            ...(body && { body }),
          }))
          const branch = await transformAll(transformations, { ...trunk, pieces })
          reason = branch.reason
          records = await recordsOf(job, branch)
        }
        outputs[id] = records.hashes
        const needed = changesFor(job, item.id, records, item.held?.[id])
        if (needed.length > 0) changes.set(id, needed)
      } catch (error) {
        report.failure ??= toFailure(error)
      }
    }
    if (!Object.values(outputs).some(hasParts)) report.found = skip(reason)
  } catch (error) {
    report.failure = toFailure(error)
  }
  report.wrote = changes.size > 0
  return { report, changes }
}
