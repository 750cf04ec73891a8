import { read, readSync } from 'node:fs'
import { promisify } from 'node:util'

const readInPool = promisify(read)

/** Above this many milliseconds a read, overlapping reads repays the thread pool's cost. */
const slowRead = 0.2
const probeEvery = 16

let usualRead = 0
let reads = 0

/**
 * Reads a file from `offset` into the same place in `bytes`, and gives the count. From the cache
 * or an SSD, blocking gains 10% on the `files` benchmark;
 * on a spinning disk or a network share, reads overlap.
 */
export function fillFrom(file: number, bytes: Buffer, offset: number): number | Promise<number> {
  const length = bytes.length - offset
  if (usualRead > slowRead && ++reads % probeEvery !== 0) {
    return readInPool(file, bytes, offset, length, offset).then(({ bytesRead }) => bytesRead)
  }
  const start = performance.now()
  const count = readSync(file, bytes, offset, length, offset)
  // The cap keeps one pause of the process from passing for a slow disk.
  usualRead += (Math.min(performance.now() - start, 1) - usualRead) / 8
  return count
}
