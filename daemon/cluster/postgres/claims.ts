import { CHANGED, type Lease } from './lease.ts'

/** A daemon that is alive. */
export interface Member<Profile> {
  id: string
  /** What it says of itself; nothing until it is ready. */
  profile: Profile | null
  /** The names that it alone holds, each with what it says of that. They end with its seat. */
  claims: Record<string, unknown>
}

/** The claim without which no change to a job is committed. */
export const leadOf = (job: string) => `lead/${job}`

/** Every daemon at one moment, oldest first. */
export async function readMembers<Profile>(lease: Lease): Promise<Member<Profile>[]> {
  const rows = await lease.ask(
    () => lease.control<Member<Profile>[]>`
      SELECT id, profile, (
        SELECT coalesce(json_object_agg(name, data), '{}') FROM trawld.claims WHERE daemon = id
      ) AS claims
      FROM trawld.daemons ORDER BY joined`,
    true,
  )
  return [...rows]
}

export async function publishProfile(lease: Lease, profile: object): Promise<void> {
  await lease.ask(
    () => lease.control`
      UPDATE trawld.daemons SET profile = ${JSON.stringify(profile)}::text::json
      WHERE id = ${lease.id} RETURNING pg_notify(${CHANGED}, '')`,
    true,
  )
}

/** Takes those names that no other daemon holds, and resolves to them. */
export async function claim(lease: Lease, claims: Record<string, unknown>): Promise<string[]> {
  if (Object.keys(claims).length === 0) return []
  // In order, or two daemons could each wait for a name that the other has just inserted.
  const rows = await lease.ask(
    () => lease.control`
      INSERT INTO trawld.claims AS held (name, daemon, data)
      SELECT key, ${lease.id}, value FROM json_each(${JSON.stringify(claims)}::text::json) ORDER BY key
      ON CONFLICT (name) DO UPDATE SET data = excluded.data WHERE held.daemon = excluded.daemon
      RETURNING name, pg_notify(${CHANGED}, '')`,
    true,
  )
  return rows.map(({ name }) => name)
}

export async function release(lease: Lease, names: string[]): Promise<void> {
  if (names.length === 0) return
  await lease.ask(
    () => lease.control`
      DELETE FROM trawld.claims WHERE daemon = ${lease.id} AND name = ANY (${names}::text[])
      RETURNING pg_notify(${CHANGED}, '')`,
    true,
  )
}
