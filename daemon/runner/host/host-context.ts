import type { Clock } from '../../clock.ts'
import type { PluginCode, ToDaemon } from '../protocol.ts'

/** What differs between a real runner and one inside a test. */
export interface HostContext {
  daemon: ToDaemon
  clock: Clock
  /** Imports a plugin's module, and returns its default export. */
  load(code: PluginCode): Promise<unknown>
  /** The text of the drop-in files that have been imported, by URL. */
  loadedSources(): Record<string, string>
  /** Says which step is starting, in a way that survives a crash in it. */
  reportStep(step: string): void
}
