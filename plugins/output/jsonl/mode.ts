import { z } from 'trawld/sdk'
import { PRIVATE_FOLDER, setMode } from 'trawld/sdk/output'
import type { Prepare } from 'trawld/sdk/sql'

const error = 'expected a mode that lets the owner write, such as "640"'

/** Octal digits, as for chmod. YAML gives them as a number unless they are quoted. */
export const modeOption = z
  .union([z.string(), z.number()], { error })
  .refine((digits) => /^0?6[0246]{2}$/.test(String(digits)), error)
  .transform((digits) => Number.parseInt(String(digits), 8))

/** Whoever may read the log must be able to enter a folder that is made for it. */
export function folderModeFor(mode = 0): number {
  const readers = mode & 0o044
  return PRIVATE_FOLDER | readers | (readers >> 2)
}

/**
 * Gives the log its `mode`, and says whether it could. With none, the log is made private once, which
 * a table beside the bookmark records, so that a later chmod by the operator stands.
 */
export function applyMode(prepare: Prepare, path: string, mode: number | undefined): boolean {
  const wasApplied = prepare("SELECT 1 FROM sqlite_schema WHERE name = 'mode_applied'").get()
  if (!wasApplied) prepare('CREATE TABLE mode_applied (unused)').run()
  return wasApplied && mode === undefined ? true : setMode(path, mode)
}
