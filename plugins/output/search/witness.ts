import { closeSync, constants, existsSync, openSync, readFileSync, writeSync } from 'node:fs'
import { dirname } from 'node:path'
import { PRIVATE_FILE } from 'trawld/sdk/output'

// The witness is a small file that says how many writes the index has had.

/** It lies outside the index's folder, so that restoring that folder does not take it back too. */
const witnessOf = (indexPath: string) => `${dirname(indexPath)}.writes`

/** Where earlier releases kept it. */
const formerWitnessOf = (indexPath: string) => `${indexPath}.writes`

/** How many writes this generation of the index is known to have had. */
export function witnessedWrites(indexPath: string, generation: string): number {
  const path = [witnessOf(indexPath), formerWitnessOf(indexPath)].find((path) => existsSync(path))
  if (!path) return 0
  const [witnessed, writes] = readFileSync(path, 'utf8').split(/\s/)
  return witnessed === generation ? Number(writes) : 0
}

export function witnessWrites(indexPath: string, generation: string, writes: number): void {
  // Not truncated, so that a reader never finds it empty.
  const fd = openSync(witnessOf(indexPath), constants.O_WRONLY | constants.O_CREAT, PRIVATE_FILE)
  try {
    writeSync(fd, `${generation} ${writes}\n`, 0)
  } finally {
    closeSync(fd)
  }
}
