import type { Sql } from 'postgres'
import type { PluginState } from 'trawld/sdk'

/**
 * A table's identity, made to differ in copies that keep it: a database made from a template has
 * another oid, and a server recovered to a point in time, or promoted, is on another timeline.
 * The first lineage seen adds nothing, so a table that an earlier release filled stays filled.
 */
export async function withLineage(
  sql: Sql,
  state: PluginState,
  identity: string,
  signal: AbortSignal,
): Promise<string> {
  const [{ lineage }] = await sql<[{ lineage: string }]>`
    SELECT concat_ws('/', oid, timeline_id) AS lineage
    FROM pg_database, pg_control_checkpoint() WHERE datname = current_database()`.signal(signal)
  const name = `lineage/${identity}`
  const first = (await state.get(name)) ?? (await state.update(name, (old) => old ?? lineage))
  return lineage === first ? identity : `${identity}#${lineage}`
}
