import type { NetworkSettings, PluginContext, Repository } from 'trawld/sdk'
import { tooLargeReason } from 'trawld/sdk/content'
import type { Database } from './database.ts'
import { createMapper } from './document.ts'
import { type Hint, listRows } from './listing.ts'
import type { Options } from './options.ts'
import { RowReader } from './row-reader.ts'
import { Source } from './source.ts'

const NO_ROW = 'the query gives no row with this key'

async function connect(
  { url = '', path, password }: Options,
  network: NetworkSettings,
): Promise<Database> {
  if (path) return (await import('./sqlite.ts')).openSqlite(path)
  if (url.startsWith('postgres')) {
    return (await import('./postgres.ts')).connectPostgres(url, password, network)
  }
  return (await import('./mysql.ts')).connectMysql(url, password, network)
}

export async function createSql(
  options: Options,
  { log, network }: PluginContext,
): Promise<Repository> {
  const { maxSize, columns } = options
  const database = await connect(options, network)

  async function describe(signal: AbortSignal) {
    const source = await Source.describe(database, options, signal)
    return { source, reader: new RowReader(source), documentOf: createMapper(source) }
  }
  let described: ReturnType<typeof describe> | undefined
  function open(call: { signal: AbortSignal }) {
    described ??= describe(call.signal).catch((error) => {
      described = undefined
      throw error
    })
    return described
  }

  return {
    check: ({ signal }) => describe(signal),

    seed: async (call) => listRows((await open(call)).source, call, { maxSize, log }),

    async process(item, call) {
      const { tooLarge, hashed = !columns.changed }: Hint = item.data ?? {}
      if (tooLarge) {
        const reason = tooLargeReason('row', tooLarge, maxSize)
        return { status: 'skipped', reason }
      }
      const { source, reader, documentOf } = await open(call)
      const row = await (item.attempt > 1
        ? reader.readAlone(item.id, call)
        : reader.read(item.id, call))
      if (!row) return { status: 'gone', reason: NO_ROW }
      // The row may have changed since it was listed, and could change back to that hash.
      const version = hashed ? source.shape + row.at(-1) : undefined
      return { status: 'ok', version, document: documentOf(row) }
    },

    async explain(id, call) {
      const row = await (await open(call)).reader.readAlone(id, call)
      return { id, reason: row ? undefined : NO_ROW }
    },

    close: () => database.close(),
  }
}
