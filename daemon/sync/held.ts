import { digest } from '../digest.ts'
import { TrawldError } from '../errors.ts'
import { countOf, HELD_INDEXES } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'

/** What waits for approval. The digest tells it from any other set of the same size. */
export async function describeHeld(writer: JobWriter) {
  let sum = ''
  for (const index of HELD_INDEXES) {
    for await (const ids of writer.pages(index)) sum = digest([sum, index, ids])
  }
  const { state } = writer
  return {
    count: countOf(state, ...HELD_INDEXES),
    changes: countOf(state, 'withheld'),
    digest: digest(sum),
  }
}

/** What the person who approves was shown. */
export interface ShownHeld {
  expected?: number
  digest?: string
}

export async function requireStillHeld(writer: JobWriter, shown: ShownHeld): Promise<void> {
  const { expected } = shown
  const held = countOf(writer.state, ...HELD_INDEXES)
  if (expected !== undefined && held !== expected) {
    const message = `${held} deletions are held now, not ${expected}; look again`
    throw new TrawldError('held_changed', message)
  }
  if (shown.digest !== undefined && shown.digest !== (await describeHeld(writer)).digest) {
    throw new TrawldError('held_changed', 'other deletions are held now; look again')
  }
}
