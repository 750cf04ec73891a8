import { randomUUID } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { rename, rm, stat } from 'node:fs/promises'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import type { Tokens } from '../../plugin-sdk/http/api-client/oauth/token-store.ts'
import type { Needs } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { messageOf, TrawldError } from '../errors.ts'
import { withoutSecrets } from '../jobs/used-outputs.ts'
import { SHARED_SCOPE } from '../runner/state-scopes.ts'
import { slicesOf } from '../store/copy-job.ts'
import { FORMAT_VERSION, type LastUsed } from '../store/records.ts'
import { type Reader, rowsOf, type Table } from '../store/store.ts'
import { type Line, readLines, type Transferred } from './file.ts'

function ownersOf(table: Table, key: string, value: unknown, definitions: Definitions): string[] {
  const [first = '', second = ''] = key.split('/')
  if (table === 'audit') return []
  if (table === 'connections') return definitions.jobsUsing(key)
  if (table !== 'pluginState') return [first]
  if (first === SHARED_SCOPE) {
    return (value as Tokens).owners.flatMap((owner) =>
      ownersOf(table, owner, undefined, definitions),
    )
  }
  return first === 'job' ? [second] : definitions.jobsUsing(second)
}

export async function* linesOf(
  reader: Reader,
  definitions: Definitions,
  done: Transferred,
  only?: string,
): AsyncGenerator<Line> {
  yield { trawldBackup: FORMAT_VERSION }
  for (const table of [
    'connections',
    'jobs',
    'lastUsed',
    'runs',
    'pluginState',
    'audit',
  ] as const) {
    for await (const { key, value: stored } of rowsOf(reader, table)) {
      const owners = ownersOf(table, key, stored, definitions)
      const value = table === 'lastUsed' ? withoutSecrets(stored as LastUsed) : stored
      if (!only || owners.includes(only)) yield { row: { table, key, value }, owners }
    }
  }
  for (const job of only
    ? [only]
    : new Set([...(await reader.jobNames()), ...definitions.jobs.keys()])) {
    done.jobs.push(job)
    yield { job, state: await reader.job(job).state() }
    for await (const slice of slicesOf(reader.job(job))) {
      done.items += slice.records.length
      yield { slice }
    }
  }
  yield { end: true }
}

/** Whether writing a backup here would destroy nothing but an older one. */
async function isReplaceable(file: string): Promise<boolean> {
  const found = await stat(file).catch(() => undefined)
  if (!found?.isFile()) return !found
  if (found.size === 0) return true
  const lines = readLines(file)
  const first = await lines.next().catch(() => undefined)
  await lines.return(undefined)
  return 'trawldBackup' in Object(first?.value)
}

/** Writes the state as of one moment, while jobs go on running. */
export async function backup(
  deps: Needs<'store' | 'definitions'>,
  file: string,
  only?: string,
): Promise<Transferred> {
  if (only && !deps.definitions.knows(only)) throw deps.definitions.missing('jobs', only)
  if (!(await isReplaceable(file))) {
    throw new TrawldError(
      'file_exists',
      `${file} exists and is not a trawld backup; name a new file`,
    )
  }
  const done: Transferred = { file, jobs: [], items: 0 }
  const draft = `${file}.${randomUUID()}.part`
  try {
    await deps.store.snapshot((reader) =>
      pipeline(
        async function* () {
          for await (const line of linesOf(reader, deps.definitions, done, only)) {
            yield `${JSON.stringify(line)}\n`
          }
        },
        createGzip({ level: 3 }),
        // It holds plugins' state, and stored definitions with their secrets.
        createWriteStream(draft, { mode: 0o600, flush: true }),
      ),
    )
    await rename(draft, file)
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {})
    throw new TrawldError('cannot_write_file', `cannot write ${file}: ${messageOf(error)}`)
  }
  return done
}
