import { writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { stringify } from 'yaml'
import { ConfigError, suggestion } from '../../config/problems.ts'
import { readYamlFile } from '../../config/yaml-file.ts'
import type { Collection } from '../../definitions/definitions.ts'
import { digest } from '../../digest.ts'
import { TrawldError } from '../../errors.ts'
import { type CommonFlags, type Session, withSession } from '../session.ts'
import { print, printableLines, printJson, printTable } from '../terminal.ts'

const calls = {
  jobs: { list: 'listJobs', get: 'getJob', put: 'putJob' },
  connections: { list: 'listConnections', get: 'getConnection', put: 'putConnection' },
} as const

function printDefinition(value: unknown, { json }: CommonFlags): void {
  if (json) printJson(value)
  else print(printableLines(stringify(value).trimEnd()))
}

export function show(collection: Collection, name: string, flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'show', store: 'look' }, async ({ call }) => {
    printDefinition((await call(calls[collection].get, { name })).definition, flags)
    return 0
  })
}

async function putFrom(
  { call }: Session,
  file: string,
  collection: Collection,
  name: string,
  definition: unknown,
) {
  return call(calls[collection].put, { name, definition }).catch((error) => {
    throw error instanceof TrawldError
      ? new TrawldError(error.type, `${file}: ${error.message}`)
      : error
  })
}

export async function put(
  collection: Collection,
  name: string,
  file: string,
  flags: CommonFlags,
): Promise<number> {
  const { value } = await readYamlFile(file === '-' ? '/dev/stdin' : file)
  return withSession(flags, { command: 'put', store: 'change' }, async (session) => {
    const reply = await putFrom(session, file, collection, name, value)
    if (flags.json) printJson(reply)
    else print(`${name}: saved`)
    return 0
  })
}

export function listConnections(flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'connection list', store: 'look' }, async ({ call }) => {
    const connections = await call('listConnections', {})
    const rows = connections.map(({ name, definition, origin, jobs }) => [
      name,
      Object(definition).use,
      origin,
      jobs.join(', '),
    ])
    if (flags.json) printJson(connections)
    else printTable(['CONNECTION', 'PLUGIN', 'FROM', 'USED BY'], rows)
    return 0
  })
}

export function deleteConnection(name: string, flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'connection delete', store: 'change' }, async ({ call }) => {
    const reply = await call('deleteConnection', { name })
    if (flags.json) printJson(reply)
    else print(`${name}: deleted`)
    return 0
  })
}

async function everything({ call }: Session): Promise<Record<Collection, Record<string, unknown>>> {
  // A retired job has no origin, and no definition.
  const byName = async (collection: Collection) =>
    Object.fromEntries(
      (await call(calls[collection].list, {})).flatMap(({ name, origin, definition }) =>
        origin ? [[name, definition]] : [],
      ),
    )
  return { connections: await byName('connections'), jobs: await byName('jobs') }
}

export function exportConfig(file: string | undefined, flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'config export', store: 'look' }, async (session) => {
    if (file && session.config.files.has(resolve(file))) {
      throw new TrawldError('file_exists', `${file} is part of the configuration; name a new file`)
    }
    const all = await everything(session)
    if (file) await writeFile(file, flags.json ? JSON.stringify(all) : stringify(all))
    else printDefinition(all, flags)
    return 0
  })
}

/** Connections go first, since jobs name them. What is already as the file says is left alone. */
export async function importConfig(file: string, flags: CommonFlags): Promise<number> {
  const { value, locate } = await readYamlFile(file === '-' ? '/dev/stdin' : file)
  const given = Object(value) as Partial<Record<Collection, object>>
  if (!given.jobs && !given.connections) {
    const [key = ''] = Object.keys(given)
    throw new ConfigError(
      [
        {
          path: [key],
          message: `there is nothing to import; ${suggestion(key, Object.keys(calls))}`,
        },
      ],
      locate,
    )
  }
  return withSession(flags, { command: 'config import', store: 'change' }, async (session) => {
    const current = await everything(session)
    const saved: Record<Collection, string[]> = { connections: [], jobs: [] }
    for (const collection of ['connections', 'jobs'] as const) {
      for (const [name, definition] of Object.entries(given[collection] ?? {})) {
        if (digest(definition) === digest(current[collection][name])) continue
        await putFrom(session, locate([collection, name]) ?? file, collection, name, definition)
        saved[collection].push(name)
        if (!flags.json) print(`${name}: saved`)
      }
    }
    if (flags.json) printJson(saved)
    return 0
  })
}
