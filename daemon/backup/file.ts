import { createReadStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { PassThrough } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { z } from 'trawld/sdk'
import { messageOf, TrawldError } from '../errors.ts'
import { shape, type TypeOf } from '../shapes.ts'
import type { Slice } from '../store/copy-job.ts'
import type { JobState } from '../store/records.ts'
import type { Row } from '../store/store.ts'

/**
 * A backup is gzipped JSON Lines: a header, then for each job its rows, its state and its slices,
 * then an end mark. A row's `owners` are the jobs whose restoring brings it along.
 */
export type Line =
  | { trawldBackup: number }
  | { row: Row; owners: string[] }
  | { job: string; state: JobState }
  | { slice: Slice }
  | { end: true }

export async function* readLines(file: string): AsyncGenerator<Line> {
  const text = new PassThrough()
  const unpacked = pipeline(createReadStream(file), createGunzip(), text)
  unpacked.catch(() => {})
  try {
    for await (const line of createInterface({ input: text })) yield JSON.parse(line)
    // The checksum comes after the last line.
    await unpacked
  } catch (error) {
    throw new TrawldError('bad_backup', `${file} is not a whole trawld backup: ${messageOf(error)}`)
  } finally {
    text.destroy()
  }
}

export const transferredShape = shape('Transferred', 'What was backed up or restored', () =>
  z.object({
    file: z.string().describe("The whole path, on the daemon's machine"),
    jobs: z.array(z.string()),
    items: z.int(),
  }),
)
export type Transferred = TypeOf<typeof transferredShape>
