import { hash } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import type { Sql } from 'postgres'
import { PermanentError, type PluginContext } from 'trawld/sdk'
import { catchUp } from './catch-up.ts'
import { type Run, runOn } from './run.ts'
import { findMark, markComplete } from './terms-statements.ts'
import { type Found, TermsTable } from './terms-table.ts'

// How long each call waits for rows to be indexed. The work goes on until the instance is closed.
const RUN_WAIT_MS = 5000
const SEARCH_WAIT_MS = 15_000
const PAUSE_MS = 1000
const LISTED_PER_PAUSE = 500

/** How far a job has checked the terms. It starts again if it may have written rows without them. */
interface Progress {
  /** The generation and the terms table that it is about. */
  of: string
  /** Absent once it has come to the end. */
  after?: string
}

interface TermsOptions {
  url: string
  table: string
  searchable: boolean
}

/** Fills the terms table from the rows that were written without it. */
export class Terms {
  readonly #closing = new AbortController()
  readonly #termsTable: TermsTable
  readonly #progressName: string
  #isProgressCleared = false
  #warning?: string
  #filling?: Promise<void>

  constructor(
    private readonly sql: Sql,
    private readonly table: string,
    private readonly options: TermsOptions,
    private readonly context: Pick<PluginContext, 'job' | 'log' | 'state'>,
  ) {
    this.#termsTable = new TermsTable(sql, table, options.table)
    this.#progressName = `terms/${hash('sha256', JSON.stringify([context.job, options.url, table]))}`
  }

  /** The terms table's name, if a write is to change it. */
  async forWriting(signal: AbortSignal): Promise<string | undefined> {
    const found = this.options.searchable
      ? await this.#termsTable.find(runOn(this.sql, signal))
      : undefined
    if (found?.mayWrite) return found.terms
    if (!this.#isProgressCleared) await this.#record(undefined)
    this.#isProgressCleared = true
    return undefined
  }

  /** Starts to index the rows that the job has not yet checked, in this generation of the table. */
  async beforeRun(generation: string, signal: AbortSignal): Promise<void> {
    if (!this.options.searchable) return
    const work = this.#start(() => this.#fillFor(generation)).catch(this.#warn)
    if (await isDoneWithin(RUN_WAIT_MS, work, signal)) return
    this.context.log.info(`the rows of ${this.table} are being indexed for search`)
  }

  /**
   * Passes a listing on, and meanwhile checks every row's terms, as a full run should. The listing is
   * slowed to give that time, since a call that waited for all of a large table would time out.
   */
  async *checkDuring<Row>(listing: AsyncIterable<Row>, signal: AbortSignal): AsyncGenerator<Row> {
    if (!this.options.searchable) return yield* listing
    const work = this.#start(() => this.#fillAll()).catch(this.#warn)
    let count = 0
    for await (const row of listing) {
      yield row
      if (++count % LISTED_PER_PAUSE === 0) await isDoneWithin(PAUSE_MS, work, signal)
    }
    await isDoneWithin(PAUSE_MS, work, signal)
  }

  /** The terms table's name, if every row has been indexed. */
  async ifComplete(run: Run): Promise<string | undefined> {
    const found = await this.#termsTable.find(run)
    if (!found?.mayRead) return undefined
    return (await run(findMark(found.terms), [found.oid])).length > 0 ? found.terms : undefined
  }

  /** Indexes every row, or says why a search cannot be answered yet. */
  async complete(signal: AbortSignal): Promise<void> {
    const work = this.#start(() => this.#fillAll())
    if (await isDoneWithin(SEARCH_WAIT_MS, work, signal)) return
    const remedy = 'Search again, or run the job with --full, to go on with that'
    throw new PermanentError(`Not all rows of ${this.table} are indexed for search yet. ${remedy}`)
  }

  close(): void {
    this.#closing.abort()
  }

  /** Joins the work that is under way, if there is any. */
  #start(work: () => Promise<void>): Promise<void> {
    this.#filling ??= work().finally(() => {
      this.#filling = undefined
    })
    return this.#filling
  }

  /** A table that cannot be made searchable is still written. */
  readonly #warn = ({ message }: Error): void => {
    if (!this.#closing.signal.aborted && message !== this.#warning) this.context.log.warn(message)
    this.#warning = message
  }

  /** Goes on from where the job's last run left off. */
  async #fillFor(generation: string): Promise<void> {
    const found = await this.#termsTable.open(this.#closing.signal)
    if (!found) return
    const of = `${generation}/${found.termsOid}`
    const progress = await this.context.state.get<Progress>(this.#progressName)
    const start = progress?.of === of ? progress.after : ''
    if (start === undefined) return
    await this.#fill(found, start, (after) => this.#record({ of, after }))
    await this.#record({ of })
  }

  async #fillAll(): Promise<void> {
    const found = await this.#termsTable.open(this.#closing.signal)
    if (found) await this.#fill(found, '')
  }

  async #fill({ oid, terms }: Found, start: string, onPage?: (after: string) => Promise<void>) {
    const run = runOn(this.sql, this.#closing.signal)
    for await (const after of catchUp(run, { table: this.table, terms }, start)) {
      await onPage?.(after)
    }
    await run(markComplete(terms), [oid])
  }

  async #record(progress: Progress | undefined): Promise<void> {
    await this.context.state.update(this.#progressName, () => progress)
    this.#isProgressCleared = false
  }
}

async function isDoneWithin(ms: number, work: Promise<void>, signal: AbortSignal) {
  const done = new AbortController()
  const timeUp = setTimeout(ms, false, { signal: AbortSignal.any([signal, done.signal]) })
  return Promise.race([work.then(() => true), timeUp]).finally(() => done.abort())
}
