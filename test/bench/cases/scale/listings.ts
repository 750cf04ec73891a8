import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runInDaemon, withDaemon } from '../../daemon.ts'
import { versionOf } from '../../install.ts'
import { watchMemory } from '../../processes.ts'
import { printSection, whole } from '../../report.ts'
import type { Case } from '../../settings.ts'
import { checkSummary } from '../../trawld.ts'
import { checkOutput, configOf, type Pass, printPasses, storeBytesIn } from './passes.ts'

const ITEMS_PER_FILE = 5

/** Runs the job in a new daemon. All `count` items must end as `name` says. */
async function passOf(name: string, count: number, config: object, dir: string): Promise<Pass> {
  const { summary, peaks } = await withDaemon(config, dir, async (daemon) => ({
    peaks: watchMemory(daemon.program),
    summary: await runInDaemon(daemon),
  }))
  const seconds = summary.elapsedMs / 1000
  console.error(`${whole(count)} ${name}: ${seconds.toFixed(1)} s`)
  checkSummary(summary, { [name]: count })
  await checkOutput(dir, name === 'deleted' ? 0 : count)
  return { name, count, seconds, ...peaks, storeBytes: storeBytesIn(dir) }
}

export const seed: Case = async ({ sizes }, dir) => {
  const listing = (count: number) => configOf({ use: 'listing', count }, { deletionGuard: false })
  const passes: Pass[] = []
  for (const count of sizes) {
    const home = join(dir, String(count))
    passes.push(await passOf('added', count, listing(count), home))
    passes.push(await passOf('deleted', count, listing(0), home))
  }
  printSection(
    'Scale: a seed that lists everything',
    'Short documents into `jsonl` under `trawld serve`, and then a run that lists none. One run.',
  )
  printPasses(passes)
}

/** Otherwise a small folder would be read from memory, and a large one partly from disk. */
function evictFromCache(path: string): void {
  execFileSync('sync', ['--file-system', path])
  execFileSync('vmtouch', ['-qe', path])
}

export const folder: Case = async ({ sizes }, dir) => {
  versionOf('vmtouch', 'vmtouch', '-h')
  const passes: Pass[] = []
  for (const size of sizes) {
    const count = Math.ceil(size / ITEMS_PER_FILE)
    const home = join(dir, String(count))
    const path = join(home, 'source')
    mkdirSync(path, { recursive: true })
    for (let at = 0; at < count; at++) writeFileSync(join(path, `${at}.txt`), `Item ${at}`)
    for (const name of ['added', 'unchanged']) {
      evictFromCache(path)
      passes.push(await passOf(name, count, configOf({ use: 'filesystem', path }), home))
    }
  }
  printSection(
    'Scale: one folder',
    'Short text files, all in one folder and not in the page cache, into `jsonl` under `trawld serve`. One run.',
  )
  printPasses(passes)
}
