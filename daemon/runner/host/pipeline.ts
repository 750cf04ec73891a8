import type { RawDocument } from 'trawld/sdk'
import { deletes } from '../../sync/record-key.ts'
import type { Assignment, Removal, Report } from '../../sync/results.ts'
import { toFailure } from '../failure.ts'
import { sizeOf } from './changes.ts'
import type { Environment } from './host-context.ts'
import { firstRefusal, Sink } from './output-batcher.ts'
import type { Writer } from './output-writer.ts'
import { type Pipeline, pack } from './process-document.ts'

const MOST_TRANSFORMING = 32
const MOST_TRANSFORMING_BYTES = 64_000_000

export interface CourierOptions {
  pipeline: Pipeline
  writers: Map<string, Writer>
  batchSize: number
  concurrency?: number
  /** Whether the repository has items in hand. */
  fetching(): boolean
  stopping: AbortSignal
}

/** Carries outcomes from the repository to the outputs and the daemon, within a bound on memory. */
export class Courier {
  readonly #sink: Sink
  #transforming = 0
  #bytes = 0

  constructor(
    private readonly options: CourierOptions,
    private readonly environment: Environment,
  ) {
    const { writers, batchSize, fetching } = options
    const expectsMore = () => this.#transforming > 0 || fetching()
    this.#sink = new Sink({ writers, batchSize, expectsMore, failed: this.#failRun }, environment)
  }

  /** Resolves once the document has been taken in; a slow output delays that, and so the fetching. */
  handOver(item: Assignment, report: Report, document?: RawDocument): Promise<void> | void {
    if (!document) return this.#report(report)
    if (this.#hasRoom()) return void this.#transform(item, report, document)
    return this.#sink.progress
      .until(this.#hasRoom)
      .then(() => this.handOver(item, report, document))
  }

  /** Tells the sink that the repository may have run out of items. */
  poke(): void {
    this.#sink.poke()
  }

  drained(): Promise<void> {
    return this.#sink.progress.until(() => this.#transforming === 0 && this.#sink.empty)
  }

  async remove(removals: Removal[]): Promise<[string, string][]> {
    const { job } = this.options.pipeline
    const changesOf = ({ id, parts }: Removal, output: string) =>
      deletes(job, id, parts[output] ?? [])
    const refusals = await this.#sink.write((output) =>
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
    const most = Math.min(this.options.concurrency ?? MOST_TRANSFORMING, MOST_TRANSFORMING)
    return this.#transforming < most && this.#bytes < MOST_TRANSFORMING_BYTES && !this.#sink.full
  }

  readonly #failRun = (error: unknown): void => {
    if (!this.options.stopping.aborted) {
      this.environment.daemon.tell('failRun', toFailure(error).reason)
    }
  }

  /** Tells whether a report may be sent. An item that a stop cut short just stays in the queue. */
  #stands({ failure }: Report): boolean {
    if (failure?.verdict === 'stop') this.#failRun(failure.reason)
    return !failure || (failure.verdict !== 'stop' && !this.options.stopping.aborted)
  }

  #report(report: Report): void {
    if (this.#stands(report)) this.#sink.report(report)
  }

  async #transform(item: Assignment, report: Report, document: RawDocument): Promise<void> {
    const size = sizeOf(document)
    this.#transforming++
    this.#bytes += size
    const parcel = await pack(
      this.options.pipeline,
      item,
      report,
      document,
      this.environment.clock.now(),
    )
    this.#transforming--
    this.#bytes -= size
    if (this.#stands(parcel.report)) this.#sink.add(parcel)
    this.#sink.poke()
    this.#sink.progress.changed()
  }
}
