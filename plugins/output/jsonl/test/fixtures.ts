import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createInstance } from 'trawld/sdk/testing'
import { onTestFinished } from 'vitest'

export const call = { signal: new AbortController().signal }

export const upsert = (id, document = {}) => ({ op: 'upsert', key: id, job: 'j', id, ...document })

export const removal = (id, more = {}) => ({ op: 'delete', key: id, job: 'j', id, ...more })

/** All that an output lists for a job. */
export async function listOf(output, job = 'j') {
  const records: any[] = []
  for await (const record of await output.list({ ...call, job })) records.push(record)
  return records
}

/** The records that are left after applying changes in order. */
export function replay(changes) {
  const latest = new Map(changes.map((change) => [change.key, change]))
  return [...latest.values()].filter(({ op }) => op === 'upsert')
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'trawld-output-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Starts writer.ts, in which no file can grow past `blocks` of 512 bytes. */
export function startWriter(plugin, folder, name, blocks = 'unlimited') {
  const script = fileURLToPath(new URL('writer.ts', import.meta.url))
  const command = [process.execPath, '--import', 'tsx', script, plugin, folder, name]
  const child = spawn('sh', ['-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', ...command])
  onTestFinished(() => void child.kill('SIGKILL'))
  const output = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr']) {
    child[stream].on('data', (chunk) => {
      output[stream] += chunk
    })
  }
  const closed = once(child, 'close')
  return {
    /** The ids whose write has resolved. */
    acknowledged: () => output.stdout.split('\n').slice(0, -1),
    errors: () => closed.then(() => output.stderr),
    kill: () => child.kill('SIGKILL') && closed,
  }
}

/** An instance that is closed when the test ends. */
export async function instanceOf(plugin, options = {}, context = {}) {
  const instance = await createInstance(plugin, options, context)
  onTestFinished(instance.close)
  return instance
}
