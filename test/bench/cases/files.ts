import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { compare, methodOf, rowOf, type Side } from '../compare.ts'
import { versionOf } from '../install.ts'
import { measure } from '../processes.ts'
import { printSection, printTable, whole } from '../report.ts'
import type { Case } from '../settings.ts'
import { writeSmallFiles } from '../small-files.ts'
import { firstRun, unchangedRun } from '../trawld.ts'

/** rclone copies the files to another folder, without flushing them, and compares size and time. */
function rcloneSides(source: string): Side[] {
  const name = `rclone ${versionOf('rclone', 'rclone')} sync`
  // Hashing each copy is its default, and work that trawld's output does not do.
  const command = ['rclone', 'sync', '--config=', '--ignore-checksum', source, 'copy']
  const first: Side = {
    name,
    run: (dir) => measure(command, dir),
    result: (dir) =>
      readdirSync(join(dir, 'copy'), { recursive: true, encoding: 'utf8' }).filter((path) =>
        path.endsWith('.txt'),
      ),
  }
  return [first, { ...first, name: 'rclone again, unchanged' }]
}

export const files: Case = async (settings, dir) => {
  const source = join(dir, 'source')
  const peers = settings.alone ? [] : rcloneSides(source)
  const paths = writeSmallFiles(source, settings.files)
  const first = firstRun('trawld into `jsonl`', { repository: { use: 'filesystem', path: source } })
  // A system may drop idle files from its cache, and one side would then read them in for the next.
  const warm = (side: Side): Side => ({
    ...side,
    run(roundDir) {
      for (const path of paths) readFileSync(join(source, path))
      return side.run(roundDir)
    },
  })
  const sides = [first, unchangedRun('trawld again, unchanged', first), ...peers].map(warm)
  const standings = await compare(sides, settings, dir, paths)
  const baselines = standings.slice(-2)
  printSection(
    'Files',
    `${whole(paths.length)} text files of 2 kB, in the page cache. ${methodOf(settings)} ` +
      `Speed is relative to the same pass of ${baselines[0].name}.`,
  )
  printTable(standings.map((standing, at) => rowOf(standing, 'files', baselines[at % 2])))
}
