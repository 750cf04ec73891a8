import postgres, { type Options, type Sql } from 'postgres'
import type { NetworkSettings } from 'trawld/sdk'
import { withPostgresTls } from 'trawld/sdk/sql'
import { TrawldError } from '../../errors.ts'

export interface Database {
  url: string
  network?: NetworkSettings
}

const SETTINGS = {
  // A plan is kept, and one that was made while a table was small must not scan it for ever.
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  jit: 'off',
  default_transaction_isolation: 'read committed',
} as const

const DATA_CONNECTIONS = 4
/** One fewer, so that three daemons fit in PgBouncer's default pool of 20. */
const POOLED_DATA_CONNECTIONS = 3
/** With one each for control, messages and listening. */
export const POOLED_CONNECTIONS = POOLED_DATA_CONNECTIONS + 3
const MODE_CHECKS = 10

/** The connections of one lease, each with the store's settings. */
export class Pools {
  /** For the store's entries. */
  data!: Sql
  /** For renewals and claims, which must not wait behind anything large. */
  control!: Sql
  /** For messages, which one connection keeps in order. */
  messages!: Sql
  isBehindPooler = false
  readonly #opened: Sql[] = []

  constructor(
    private readonly sessionName: string,
    private readonly lease: { lost: AbortSignal; lose(cause: unknown): void },
  ) {}

  async open({ url, network = {} }: Database): Promise<void> {
    const connection = { application_name: this.sessionName }
    const usual = { max: 1, max_lifetime: null, connect_timeout: 10, onnotice() {}, connection }
    const options = await withPostgresTls(url, usual, network)
    const openPool = (more: Options<Record<string, never>> = {}) => {
      this.lease.lost.throwIfAborted()
      const sql = postgres(url, { ...options, ...more })
      this.#opened.push(sql)
      return sql
    }

    const probe = openPool()
    this.isBehindPooler = await isPooler(probe)
    await probe.end()

    // A pooler refuses settings at start-up. They are set afterwards, so a connection that the
    // driver opened in place of a closed one would lack them.
    const more = this.isBehindPooler
      ? { onclose: (_: number, error: Error) => this.lease.lose(error), idle_timeout: 0 }
      : { connection: { ...connection, ...SETTINGS } }
    const max = this.isBehindPooler ? POOLED_DATA_CONNECTIONS : DATA_CONNECTIONS
    this.data = openPool({ ...more, max })
    this.control = openPool(more)
    this.messages = openPool(more)
    if (!this.isBehindPooler) return

    await assertSessionMode(this.control, this.messages)
    await Promise.all([this.data, this.control, this.messages].map(applySettings))
    // Closing can free room in the pooler, and a listener that starts afterwards would never end.
    this.lease.lost.throwIfAborted()
    // Opens the listening connection now, while a wait for room in the pooler has a time limit.
    await this.messages.listen(this.sessionName, () => {})
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opened.map((sql) => sql.end({ timeout: 0 })))
  }
}

/** It is not prepared, so it leaves nothing in a session that others may share. */
const askPid = (sql: Sql) => sql.unsafe('SELECT pg_backend_pid() AS pid')

/** A pooler makes up the process id that it announces at login. */
async function isPooler(sql: Sql): Promise<boolean> {
  const result = await askPid(sql)
  return result[0]?.pid !== result.state.pid
}

/** In any other mode, two clients soon share a server process, or one client changes process. */
async function assertSessionMode(...clients: Sql[]): Promise<void> {
  const pids = new Set<number>()
  for (let check = 0; check < MODE_CHECKS; check++) {
    for (const [index, sql] of clients.entries()) {
      const [before] = await askPid(sql)
      const [after] = await askPid(sql)
      pids.add(before?.pid)
      const expected = check === 0 ? index + 1 : clients.length
      if (before?.pid === after?.pid && pids.size === expected) continue
      throw new TrawldError(
        'store_unavailable',
        'the store is behind a pooler in transaction or statement mode, where LISTEN does not ' +
          'work; put the pooler in session mode, or connect to PostgreSQL directly',
      )
    }
  }
}

/** Holds all of a pool's connections at once, so that none is missed. */
async function applySettings(pool: Sql): Promise<void> {
  const statements = Object.entries(SETTINGS).map(([name, value]) => `SET ${name} = '${value}'`)
  const held = await Promise.all(Array.from({ length: pool.options.max }, () => pool.reserve()))
  await Promise.all(held.map((sql) => sql.unsafe(statements.join('; '))))
  for (const sql of held) sql.release()
}
