import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { systemClock } from '../../daemon/clock.ts'
import { configFrom } from '../../daemon/config/load.ts'
import { Scrubber } from '../../daemon/config/scrubber.ts'
import { Daemon } from '../../daemon/daemon.ts'
import { createLogger } from '../../daemon/log.ts'
import { findPlugin } from '../../daemon/registry/catalog.ts'
import type { HostContext } from '../../daemon/runner/host/host-context.ts'
import { InProcessLauncher } from '../../daemon/runner/in-process-launcher.ts'
import { openMemoryStore } from '../../daemon/store/level/memory.ts'
import { MemoryCatalog } from './memory-catalog.ts'
import { TestState } from './test-state.ts'

/** A line of the log. */
export interface LogLine {
  level: string
  msg?: string
  [field: string]: unknown
}

export interface SandboxOptions {
  /** Given by a check, whose jobs and instances share it. */
  state?: TestState
  host?: Partial<HostContext>
}

/** A real daemon with no jobs: its store in memory, its runners in this process, its data temporary. */
export async function openSandbox({ state = new TestState(), host }: SandboxOptions = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), 'trawld-test-'))
  const logs: LogLine[] = []
  const scrubber = new Scrubber()
  const catalog = new MemoryCatalog()
  const additions: Partial<HostContext> = {
    ...host,
    stateFor(step) {
      const schema = findPlugin(catalog.available(), step.kind, step.name)?.configSchema ?? {}
      return state.for(step, schema, scrubber)
    },
  }
  const load = async (url: string) => catalog.load(url) ?? (await import(url)).default
  const launcher = new InProcessLauncher(systemClock, load, additions)
  const log = createLogger('debug', scrubber, (line) => logs.push(JSON.parse(line)))
  const configOf = (jobs: object) => configFrom({ data: dataDir, jobs }, { baseDir: process.cwd() })
  const store = await openMemoryStore()
  const daemon = await Daemon.open(
    { store, clock: systemClock, launcher, catalog, log, scrubber },
    configOf({}),
  )
  return {
    daemon,
    catalog,
    state,
    additions,
    dataDir,
    logs,
    configOf,
    async close() {
      await state.settled()
      await daemon.close(0)
      await store.close()
      await rm(dataDir, { recursive: true, force: true })
    },
  }
}
