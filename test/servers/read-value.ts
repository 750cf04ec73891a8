import type { NetworkSettings } from 'trawld/sdk'
import { createInstance } from 'trawld/sdk/testing'
import sql from '../../plugins/repository/sql/index.ts'
import { call } from './output-suite.ts'

/** What the `sql` repository reads for an expression, on a connection of its own. */
export async function readValue(
  options: object,
  expression: string,
  network: NetworkSettings = {},
) {
  const query = `SELECT 1 AS id, (${expression}) AS note`
  const config = { ...options, query, columns: { text: 'note' } }
  const instance = await createInstance(sql, config, { network })
  try {
    const outcome: any = await instance.process({ id: '1' } as any, call as any)
    return outcome.document.text
  } finally {
    await instance.close()
  }
}
