import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Side } from './compare.ts'
import { measure } from './processes.ts'
import { checkSummary, dropIns, JSONL, runJob } from './trawld.ts'

/** Each side saves a byte for each item: how often it was taken. */
function takenItems(file: string): string[] {
  const items: string[] = []
  for (const [number, times] of readFileSync(file).entries()) {
    for (let time = 0; time < times; time++) items.push(String(number))
  }
  return items
}

export function trawldQueue(count: number, config = {}): Side {
  return {
    name: 'trawld, a drop-in plugin',
    run(dir) {
      const repository = { use: 'numbers', count, takenFile: join(dir, 'trawld.taken') }
      const job = { repository, transformations: [], outputs: JSONL }
      return runJob(job, dir, { ...dropIns('numbers'), ...config })
    },
    result(dir, { output }) {
      checkSummary(JSON.parse(output), { skipped: count })
      return takenItems(join(dir, 'trawld.taken'))
    },
  }
}

export function peerQueue(name: string, script: string, count: number, ...rest: string[]): Side {
  const takenFile = `${basename(script, '.mjs')}.taken`
  return {
    name,
    run: (dir) => measure([process.execPath, script, String(count), takenFile, ...rest], dir),
    result: (dir) => takenItems(join(dir, takenFile)),
  }
}
