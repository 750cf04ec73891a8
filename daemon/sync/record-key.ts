import { hash } from 'node:crypto'
import type { Change, ChangeTarget } from 'trawld/sdk'
import { STRAY, WHOLE } from '../store/records.ts'

/** The key that outputs keep one part of a document under. */
export function recordKey(job: string, id: string, part: string): string {
  if (part.startsWith(STRAY)) return part.slice(STRAY.length)
  // Neither a job's name nor a part's holds a slash, so no two records share this text.
  return hash('sha256', `${job}/${part}/${id}`).slice(0, 32)
}

export function partName({ part }: Pick<Change, 'part'>): string {
  return part === undefined ? WHOLE : String(part)
}

export function targetOf(job: string, id: string, name: string): ChangeTarget {
  const key = recordKey(job, id, name)
  const isPart = name !== WHOLE && !name.startsWith(STRAY)
  return isPart ? { key, job, id, part: Number(name) } : { key, job, id }
}

export function deletes(job: string, id: string, names: string[]): Change[] {
  return names.map((name) => ({ op: 'delete', ...targetOf(job, id, name) }))
}
