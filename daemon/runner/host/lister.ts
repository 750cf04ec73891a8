import { type ListedRecord, PermanentError } from 'trawld/sdk'
import { partName, recordKey } from '../../sync/record-key.ts'
import type { Listed } from '../../sync/results.ts'
import type { Plugin } from './plugin.ts'
import { checkListedRecord } from './validate.ts'

const PAGE = 5000

/** Reads an output's `list` a page at a time. The deadline is on each page, not on the whole. */
export class Lister {
  readonly #records: AsyncGenerator<ListedRecord>
  readonly #stop = new AbortController()

  constructor(
    private readonly output: Plugin<'output'>,
    private readonly job: string,
  ) {
    this.#records = this.#list()
  }

  nextPage(): Promise<Listed[]> {
    return this.output.call('list', async ({ signal }) => {
      signal.addEventListener('abort', () => this.#stop.abort(signal.reason))
      const page: Listed[] = []
      while (page.length < PAGE) {
        const { done, value } = await this.#records.next()
        if (done) break
        page.push(this.#listed(value))
      }
      return page
    })
  }

  async *#list(): AsyncGenerator<ListedRecord> {
    const { job } = this
    const records = await this.output.instance.list?.({ job, signal: this.#stop.signal })
    if (typeof records !== 'object' || records === null) {
      throw new PermanentError('it must yield keys, or return an array of them')
    }
    yield* records
  }

  #listed(value: unknown): Listed {
    const { key, id, part } = checkListedRecord(value)
    if (id === undefined) return { key }
    const name = partName({ part })
    // Deleting it would take another job's document.
    if (key !== recordKey(this.job, id, name)) {
      throw new PermanentError(`the key ${key} is not that of "${id}" in the job ${this.job}`)
    }
    return { key, id, part: name }
  }
}
