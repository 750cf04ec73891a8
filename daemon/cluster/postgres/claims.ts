import { CHANGED, type Seat } from './lease.ts'

/** A daemon that is alive. */
export interface Seated<Profile> {
  id: string
  /** What it says of itself; nothing until it is ready. */
  profile: Profile | null
  /** The names that it alone holds, each with what it says of that. They end with its seat. */
  claims: Record<string, unknown>
}

/** The claim without which no change to a job is committed. */
export const leadOf = (job: string) => `lead/${job}`

/** Every daemon at one moment, oldest first. */
export async function readRoster<Profile>(seat: Seat): Promise<Seated<Profile>[]> {
  const rows = await seat.ask(
    () => seat.control<Seated<Profile>[]>`
      SELECT id, profile, (
        SELECT coalesce(json_object_agg(name, data), '{}') FROM trawld.claims WHERE daemon = id
      ) AS claims
      FROM trawld.daemons ORDER BY joined`,
    true,
  )
  return [...rows]
}

export async function publishProfile(seat: Seat, profile: object): Promise<void> {
  await seat.ask(
    () => seat.control`
      UPDATE trawld.daemons SET profile = ${JSON.stringify(profile)}::text::json
      WHERE id = ${seat.id} RETURNING pg_notify(${CHANGED}, '')`,
    true,
  )
}

/** Takes those names that no other daemon holds, and resolves to them. */
export async function claim(seat: Seat, claims: Record<string, unknown>): Promise<string[]> {
  if (Object.keys(claims).length === 0) return []
  // In order, or two daemons could each wait for a name that the other has just inserted.
  const rows = await seat.ask(
    () => seat.control`
      INSERT INTO trawld.claims AS held (name, daemon, data)
      SELECT key, ${seat.id}, value FROM json_each(${JSON.stringify(claims)}::text::json) ORDER BY key
      ON CONFLICT (name) DO UPDATE SET data = excluded.data WHERE held.daemon = excluded.daemon
      RETURNING name, pg_notify(${CHANGED}, '')`,
    true,
  )
  return rows.map(({ name }) => name)
}

export async function release(seat: Seat, names: string[]): Promise<void> {
  if (names.length === 0) return
  await seat.ask(
    () => seat.control`
      DELETE FROM trawld.claims WHERE daemon = ${seat.id} AND name = ANY (${names}::text[])
      RETURNING pg_notify(${CHANGED}, '')`,
    true,
  )
}
