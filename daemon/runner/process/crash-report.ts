import { writeSync } from 'node:fs'

/** The pipe after standard error and the message channel. */
export const CRASH_REPORT_FD = 4

export interface CrashReport {
  /** The step that is starting; empty once steps are no longer announced. */
  step?: string
  /** Why the runner is about to die. */
  cause?: string
}

/** Written at once and from any thread, unlike a message, so that it outlives a crash. */
export function writeCrashReport(crashReport: CrashReport): void {
  try {
    writeSync(CRASH_REPORT_FD, `${JSON.stringify(crashReport)}\n`)
  } catch {
    // The daemon is gone, and there is no one to tell.
  }
}
