import { defineRepository } from 'trawld/sdk'
import { LARGE_ROWS } from './listing.ts'
import { options } from './options.ts'
import { createSql } from './repository.ts'

export default defineRepository({
  name: 'sql',
  description: 'The rows of a query in PostgreSQL, MySQL, MariaDB or SQLite',
  revision: 2,
  config: options,
  // Items in flight share one query, so this is also the most rows that it fetches.
  concurrency: 256,
  throttles: [{ bin: LARGE_ROWS, concurrency: 4 }],
  create: createSql,
})
