import { amend } from './amend.ts'
import { type Index, isUnlinked, labelsOf } from './indexes.ts'
import type { ItemRecord, JobState, Link, RunState, TextCounts, Total } from './records.ts'
import { NEW_SEQ } from './records.ts'
import { type Commit, PAGE, type Row, type TransactionReader } from './store.ts'
import { countTexts, textGrowth, withGrowth } from './text-counts.ts'

function totalsOf(record: ItemRecord, run: number): Total[] {
  if (record.run !== run) return record.beyond === run ? ['seen', 'beyond'] : []
  const totals: Total[] = ['seen']
  if (record.seed) totals.push('seeds')
  if (record.countedAs) totals.push(record.countedAs)
  if (!record.place && record.outcome?.run === run) totals.push('settled')
  if (record.unlinked?.run === run && isUnlinked(record)) totals.push('unlinked')
  return totals
}

/** The working copy of a job during one group commit. It keeps every count in step. */
export class Transaction {
  readonly linkPages = new Map<string, string>()
  readonly rows: Row[] = []
  readonly #records = new Map<string, { before?: ItemRecord; after?: ItemRecord }>()
  readonly #texts = new Map<string, TextCounts>()
  readonly #stateBefore: string

  constructor(
    readonly reader: TransactionReader,
    readonly state: JobState,
  ) {
    this.#stateBefore = JSON.stringify(state)
  }

  /** The current run, for the operations that exist only during one. */
  get run(): RunState {
    if (!this.state.run) throw new Error('the job has no run')
    return this.state.run
  }

  /** Reads the records that are not here yet. `get` and `put` work only on loaded ids. */
  async load(ids: Iterable<string>): Promise<void> {
    const missing = [...new Set(ids)].filter((id) => !this.#records.has(id))
    if (missing.length === 0) return
    const records = await this.reader.items(missing)
    for (const [index, id] of missing.entries()) {
      this.#records.set(id, { before: records[index], after: records[index] })
    }
  }

  async read(ids: string[]): Promise<ItemRecord[]> {
    await this.load(ids)
    return ids.map((id) => this.get(id)).filter((record) => record !== undefined)
  }

  /** The head of an index as last committed, less the records that have left it in this transaction. */
  async first(index: Index, limit = PAGE): Promise<ItemRecord[]> {
    if (!this.state.counts[index]) return []
    const entries = await this.reader.indexed(index, { limit })
    const records = await this.read(entries.map(({ id }) => id))
    return records.filter((record) => labelsOf(record).includes(index))
  }

  /** The records that have been loaded, as they are now. */
  get records(): ItemRecord[] {
    return Array.from(this.#records.values(), ({ after }) => after).filter((after) => !!after)
  }

  async links(pages: string[]): Promise<Link[][]> {
    const stored = await this.reader.linkPages(pages)
    return pages.map((page, index) => stored[index] ?? JSON.parse(this.linkPages.get(page) ?? '[]'))
  }

  /** Reads the counts of these texts, for `textCounts`. */
  async loadTexts(texts: string[]): Promise<void> {
    const missing = [...new Set(texts)].filter((text) => !this.#texts.has(text))
    if (missing.length === 0) return
    const stored = await this.reader.textCounts(missing)
    const growth = textGrowth(this.#records.values())
    for (const [index, text] of missing.entries()) {
      this.#texts.set(text, withGrowth(stored[index], growth.get(text)))
    }
  }

  readonly textCounts = (text: string): TextCounts | undefined => this.#texts.get(text)

  get(id: string): ItemRecord | undefined {
    return this.#entry(id).after
  }

  /** Whether this transaction has changed the item's place in the queue. */
  hasMoved(id: string): boolean {
    const { before, after } = this.#entry(id)
    return before?.place?.seq !== after?.place?.seq
  }

  put(record: ItemRecord): void {
    const unplaced = record.place?.seq === NEW_SEQ
    const place = unplaced && { ...record.place, seq: ++this.state.lastSeq }
    this.#replace(record.id, place ? amend(record, { place }) : record)
  }

  remove(id: string): void {
    this.#replace(id, undefined)
  }

  add(total: Total, amount: number): void {
    const { totals } = this.run
    totals[total] = (totals[total] ?? 0) + amount
  }

  toCommit(): Commit {
    const records = [...this.#records.values()].filter(({ before, after }) => before !== after)
    const changed = JSON.stringify(this.state) !== this.#stateBefore
    const { linkPages, rows } = this
    return { state: changed ? this.state : undefined, records, linkPages, rows }
  }

  #entry(id: string) {
    const entry = this.#records.get(id)
    if (!entry) throw new Error(`the record of ${id} was not loaded`)
    return entry
  }

  #replace(id: string, record: ItemRecord | undefined): void {
    const entry = this.#entry(id)
    if (entry.after === record) return
    if (entry.after) this.#count(entry.after, -1)
    if (record) this.#count(record, 1)
    entry.after = record
  }

  #count(record: ItemRecord, step: number): void {
    const { counts, run } = this.state
    for (const label of labelsOf(record)) counts[label] = (counts[label] ?? 0) + step
    countTexts(record, step, this.textCounts)
    if (run) for (const total of totalsOf(record, run.number)) this.add(total, step)
  }
}
