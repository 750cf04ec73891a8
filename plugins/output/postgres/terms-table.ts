import type { Sql } from 'postgres'
import { PermanentError } from 'trawld/sdk'
import { judgePostgresError, sqlStateOf } from 'trawld/sdk/sql'
import { exclusively, type Run, runOn } from './run.ts'
import { createTerms, RIGHTS, termsNameOf } from './terms-statements.ts'

/** SQLSTATEs for a missing right, and for a server that is read-only. */
const NOT_ALLOWED = /^(42501|25006)$/

/** What the catalog says of the documents' table, its terms table and the user's rights. */
export interface Found {
  oid: string
  schema: string
  role: string
  isTable: boolean
  isWriter: boolean
  /** The terms table's name, whether or not it exists. */
  terms: string
  termsOid: string | null
  mayRead: boolean | null
  mayWrite: boolean | null
}

const may = (right: string) => `has_table_privilege(terms_oid, '${right}')`
const FIND = `
  SELECT oid::text, schema, quote_ident(current_user) AS role, relkind IN ('r', 'p') AS "isTable",
    has_table_privilege(oid, 'UPDATE') AS "isWriter",
    terms, terms_oid::oid::text AS "termsOid", ${may('SELECT')} AS "mayRead",
    ${['SELECT', 'INSERT', 'UPDATE', 'DELETE'].map(may).join(' AND ')} AS "mayWrite"
  FROM pg_class, concat(relnamespace::regnamespace) AS schema, concat(schema, '.', $2::text) AS terms,
    to_regclass(terms) AS terms_oid
  WHERE oid = to_regclass($1::text)`

/** Unlike `to_regclass`, this sees a table that was made while the lock was awaited. */
const EXISTS = `
  SELECT 1 FROM pg_class
  WHERE relnamespace = $1::text::regnamespace AND relname = (parse_ident($2))[2]`

/** Finds or creates the terms table, and says what the user lacks if it cannot be written. */
export class TermsTable {
  readonly #termsName: string

  /** `table` is the documents' table as SQL has it, and `bareName` its name as the user gave it. */
  constructor(
    private readonly sql: Sql,
    private readonly table: string,
    bareName: string,
  ) {
    this.#termsName = termsNameOf(bareName)
  }

  async find(run: Run): Promise<Found | undefined> {
    try {
      return (await run<Found>(FIND, [this.table, this.#termsName]))[0]
    } catch (error) {
      throw judgePostgresError(error)
    }
  }

  /** Creates the terms table if it is absent, and makes sure that it can be written. */
  async open(signal: AbortSignal): Promise<Found | undefined> {
    const found = await this.find(runOn(this.sql, signal))
    if (!found) return undefined
    const { terms, schema, role } = found
    if (!found.isTable) throw this.#refusal('it is not a table. Name the table behind it')
    if (!found.isWriter) {
      const grant = `GRANT SELECT ON ${terms} TO ${role}`
      throw this.#refusal(`${role} may only read. Run the job once, and if need be: ${grant}`)
    }
    if (found.mayWrite) return found
    if (found.termsOid) {
      const grant = `GRANT SELECT, INSERT, UPDATE, DELETE ON ${terms} TO ${role}`
      throw this.#refusal(`its words cannot be written. Have an administrator run: ${grant}`)
    }
    await this.#create(found, signal).catch((error) => {
      if (!NOT_ALLOWED.test(sqlStateOf(error))) throw error
      const remedy = `Search it once as a user who may, or run: GRANT CREATE ON SCHEMA ${schema} TO ${role}`
      throw this.#refusal(`${terms} cannot be created (${error.message}). ${remedy}`)
    })
    return this.open(signal)
  }

  async #create({ schema, terms }: Found, signal: AbortSignal): Promise<void> {
    await exclusively(this.sql, signal, async (sql) => {
      const run = runOn(sql, signal)
      if ((await run(EXISTS, [schema, terms])).length > 0) return
      for (const statement of createTerms({ table: this.table, terms })) await run(statement)
      for (const given of await run<{ rights: string; role: string }>(RIGHTS, [this.table])) {
        await run(`GRANT ${given.rights} ON ${terms} TO ${given.role}`)
      }
    })
  }

  #refusal(reason: string): Error {
    return new PermanentError(`${this.table} cannot be searched by words, since ${reason}`)
  }
}
