import { namePattern } from '../config/values.ts'
import type { Needs } from '../context.ts'
import { Definitions, readStored } from '../definitions/definitions.ts'
import { TrawldError } from '../errors.ts'
import { loadJob, type Slice } from '../store/copy-job.ts'
import { JobWriter } from '../store/job-writer.ts'
import { FORMAT_VERSION } from '../store/records.ts'
import { PAGE } from '../store/store.ts'
import { upgradedJobRow, upgradedRecord, upgradedState } from '../store/upgrade.ts'
import { type Line, readLines, type Transferred } from './file.ts'

type RestoreDeps = Needs<'store' | 'clock' | 'editStored' | 'setAside'>

/** Reads the file through before anything is changed, and resolves to the jobs in it. */
async function verify(file: string): Promise<string[]> {
  const jobs: string[] = []
  let last: Line | undefined
  for await (const line of readLines(file)) {
    const format = last ? FORMAT_VERSION : Object(line).trawldBackup
    if (typeof format !== 'number') break
    if (format > FORMAT_VERSION) {
      throw new TrawldError(
        'backup_too_new',
        `${file} was made by a newer trawld; upgrade this one`,
      )
    }
    if ('job' in line && namePattern.test(line.job)) jobs.push(line.job)
    last = line
  }
  if (!last || !('end' in last)) {
    throw new TrawldError('bad_backup', `${file} is not a whole trawld backup`)
  }
  return jobs
}

/** Restores every job in the file, or one. Other jobs go on running. */
export async function restore(
  deps: RestoreDeps,
  file: string,
  only?: string,
): Promise<Transferred> {
  const found = await verify(file)
  if (only && !found.includes(only)) {
    throw new TrawldError('no_such_job', `${file} has no job "${only}"; it has ${found.join(', ')}`)
  }
  const done: Transferred = { file, jobs: only ? [only] : found, items: 0 }
  await loadLines(deps, readLines(file), done, only)
  return done
}

/** Loads the jobs that `done` names from a backup that is known to be whole, and counts their items. */
export function loadLines(
  deps: RestoreDeps,
  lines: AsyncGenerator<Line>,
  done: Transferred,
  only?: string,
): Promise<void> {
  const { store, clock } = deps
  return deps.editStored(async (current) => {
    await deps.setAside(done.jobs)
    let line = (await lines.next()).value
    const format = line.trawldBackup
    async function* slices(): AsyncGenerator<Slice> {
      for (line = (await lines.next()).value; 'slice' in line; line = (await lines.next()).value) {
        done.items += line.slice.records.length
        yield { ...line.slice, records: line.slice.records.map(upgradedRecord) }
      }
    }
    while (line) {
      if ('job' in line && done.jobs.includes(line.job)) {
        const { job } = line
        const state = upgradedState(line.state)
        const writer = await JobWriter.open(store, clock, job)
        await loadJob(writer, state, slices(), 'backup')
        if (format === 1 && (await store.get('lastUsed', job)) === undefined) {
          await store.write([upgradedJobRow(job, state, await writer.reader.scan({ limit: PAGE }))])
        }
        continue
      }
      if ('row' in line && (!only || line.owners.includes(only))) {
        const { table, key } = line.row
        // A token that has rotated since, or a connection that other jobs use, is better left alone.
        // So is the list of the outputs that a job has written to here.
        const keep =
          table === 'pluginState' || table === 'lastUsed' || (only && table === 'connections')
        if (!keep || (await store.get(table, key)) === undefined) await store.write([line.row])
      }
      line = (await lines.next()).value
    }
    return new Definitions(current.config, await readStored(store))
  }, done.jobs)
}
