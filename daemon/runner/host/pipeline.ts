import type { RawDocument } from 'trawld/sdk'
import { deletes } from '../../sync/record-key.ts'
import type { ItemResult, Removal } from '../../sync/results.ts'
import { toFailure } from '../failure.ts'
import type { Assignment } from '../protocol.ts'
import { sizeOf } from './changes.ts'
import type { HostContext } from './host-context.ts'
import { firstRefusal, OutputBatcher } from './output-batcher.ts'
import type { OutputWriter } from './output-writer.ts'
import { type PipelineSteps, processDocument } from './process-document.ts'

const MAX_TRANSFORMING = 32
const MAX_TRANSFORMING_BYTES = 64_000_000

export interface PipelineOptions {
  steps: PipelineSteps
  writers: Map<string, OutputWriter>
  batchSize: number
  concurrency?: number
  /** Whether the repository has items in flight. */
  fetching(): boolean
  stopping: AbortSignal
}

/** Carries outcomes from the repository to the outputs and the daemon, within a bound on memory. */
export class Pipeline {
  readonly #batcher: OutputBatcher
  #transforming = 0
  #bytes = 0

  constructor(
    private readonly options: PipelineOptions,
    private readonly host: HostContext,
  ) {
    const { writers, batchSize, fetching } = options
    const expectsMore = () => this.#transforming > 0 || fetching()
    this.#batcher = new OutputBatcher(
      { writers, batchSize, expectsMore, failed: this.#failRun },
      host,
    )
  }

  /** Resolves once the document has been taken in; a slow output delays that, and so the fetching. */
  submit(item: Assignment, result: ItemResult, document?: RawDocument): Promise<void> | void {
    if (!document) return this.#result(result)
    if (this.#hasRoom()) return void this.#transform(item, result, document)
    return this.#batcher.progress
      .until(this.#hasRoom)
      .then(() => this.submit(item, result, document))
  }

  /** Tells the batcher that the repository may have run out of items. */
  poke(): void {
    this.#batcher.poke()
  }

  drained(): Promise<void> {
    return this.#batcher.progress.until(() => this.#transforming === 0 && this.#batcher.empty)
  }

  async remove(removals: Removal[]): Promise<[string, string][]> {
    const { job } = this.options.steps
    const changesOf = ({ id, parts }: Removal, output: string) =>
      deletes(job, id, parts[output] ?? [])
    const refusals = await this.#batcher.write((output) =>
      removals.flatMap((removal) => changesOf(removal, output)),
    )
    const failures: [string, string][] = []
    for (const [output, refused] of refusals) {
      for (const removal of refused.size > 0 ? removals : []) {
        const reason = firstRefusal(changesOf(removal, output), refused)
        if (reason !== undefined) failures.push([removal.id, reason])
      }
    }
    return failures
  }

  readonly #hasRoom = (): boolean => {
    const most = Math.min(this.options.concurrency ?? MAX_TRANSFORMING, MAX_TRANSFORMING)
    return this.#transforming < most && this.#bytes < MAX_TRANSFORMING_BYTES && !this.#batcher.full
  }

  readonly #failRun = (error: unknown): void => {
    if (!this.options.stopping.aborted) {
      this.host.daemon.notify('failRun', toFailure(error).reason)
    }
  }

  /** Tells whether a result may be sent. An item that a stop cut short just stays in the queue. */
  #mayReport({ failure }: ItemResult): boolean {
    if (failure?.verdict === 'stop') this.#failRun(failure.reason)
    return !failure || (failure.verdict !== 'stop' && !this.options.stopping.aborted)
  }

  #result(result: ItemResult): void {
    if (this.#mayReport(result)) this.#batcher.result(result)
  }

  async #transform(item: Assignment, result: ItemResult, document: RawDocument): Promise<void> {
    const size = sizeOf(document)
    this.#transforming++
    this.#bytes += size
    const pending = await processDocument(
      this.options.steps,
      item,
      result,
      document,
      this.host.clock.now(),
    )
    this.#transforming--
    this.#bytes -= size
    if (this.#mayReport(pending.result)) this.#batcher.add(pending)
    this.#batcher.poke()
    this.#batcher.progress.changed()
  }
}
