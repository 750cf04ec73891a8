import { defineOutput, secret, tuning, z } from 'trawld/sdk'
import { Sentinel } from 'trawld/sdk/output'
import { judgePostgresError, openPostgres } from 'trawld/sdk/sql'
import { withLineage } from './lineage.ts'
import { searchHooks } from './search.ts'
import { Table } from './table.ts'
import { Terms } from './terms.ts'

/** PostgreSQL would cut a longer name short without a word. */
const name = z
  .string()
  .regex(/^[^\0]+$/, 'expected a name')
  .refine((text) => Buffer.byteLength(text) <= 63, 'expected at most 63 bytes')

const config = z.object({
  url: tuning(
    z
      .string()
      .regex(/^postgres(ql)?:\/\//, 'expected postgres://user@host/database')
      .describe(
        "The database, as `postgres://user@host/name`. It takes libpq's `sslmode` and `sslrootcert`.",
      ),
  ),
  password: secret(z.string().optional().describe('The password, unless `url` has it.')),
  schema: name
    .optional()
    .describe("The table's schema, which must exist. By default, the search path's."),
  table: name.default('documents').describe('The table. It is created if it is absent.'),
  // A change of it shows in the generation, so the output keeps track of the rows it has written.
  language: tuning(
    name
      .default('english')
      .describe('The text search configuration of the column `search`, such as `french`.'),
  ),
  searchable: tuning(
    z
      .boolean()
      .default(true)
      .describe('Whether `trawld search` can ask it. Writes are quicker without.'),
  ),
})

export default defineOutput({
  name: 'postgres',
  description: 'A PostgreSQL table with full-text search and vectors',
  revision: 1,
  config,
  async create(options, context) {
    const sql = await openPostgres(options.url, options.password, context.network)
    const table = new Table(sql, options, context.log)
    const sentinel = new Sentinel(context, [options.url, options.schema, options.table])
    const terms = new Terms(sql, table.name, options, context)
    const { search, read } = searchHooks(sql, table.name, terms)
    return {
      async write(changes, { signal }) {
        const termsTable = await terms.forWriting(signal)
        await sentinel.around(changes, () => table.write(changes, termsTable, signal))
      },
      async generation({ signal }) {
        try {
          const identity = await withLineage(sql, context.state, await table.open(signal), signal)
          const generation = await sentinel.generation(identity, (key) => table.holds(key, signal))
          await terms.beforeRun(generation, signal)
          return generation
        } catch (error) {
          throw judgePostgresError(error)
        }
      },
      list: (call) => terms.checkDuring(table.list(call), call.signal),
      check: ({ signal }) => table.check(signal),
      search: options.searchable ? search : undefined,
      read,
      close() {
        terms.close()
        return sql.end({ timeout: 1 })
      },
    }
  },
})
