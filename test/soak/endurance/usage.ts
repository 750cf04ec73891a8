import { spawnSync } from 'node:child_process'
import { readdirSync, readlinkSync } from 'node:fs'
import { memoryOf, openFilesOf } from '../../bench/proc.ts'
import type { Project } from '../../helpers/project.ts'

/** Found by their working folder, so that an orphan counts too. */
export function processesIn({ dir }: Project): number[] {
  const isThere = (name: string) => {
    try {
      return readlinkSync(`/proc/${name}/cwd`) === dir
    } catch {
      // It has ended, or is someone else's.
      return false
    }
  }
  return readdirSync('/proc').filter(Number).filter(isThere).map(Number)
}

const diskOf = (path: string) =>
  Number.parseInt(String(spawnSync('du', ['-sk', path]).stdout), 10) / 1000

export function usageOf(here: Project, daemon: number) {
  const processes = processesIn(here)
  return {
    'daemon MB': memoryOf(daemon).own / 1e6,
    'all MB': processes.reduce((sum, pid) => sum + memoryOf(pid).own, 0) / 1e6,
    'open files': openFilesOf(daemon),
    processes: processes.length,
    'data MB': diskOf(here.path('trawld-data')),
    'temporary MB': diskOf(here.path('tmp')),
  }
}

export type Usage = ReturnType<typeof usageOf>
