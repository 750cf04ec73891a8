import type { Change } from 'trawld/sdk'
import { Alarm, Condition } from '../../async.ts'
import { partName } from '../../sync/record-key.ts'
import type { Intent, Report } from '../../sync/results.ts'
import { sizeOf } from './changes.ts'
import type { Environment } from './host-context.ts'
import type { Refusals, Writer } from './output-writer.ts'
import type { Parcel } from './process-document.ts'

/** How long a change may wait for others to share its write. */
const LINGER_MS = 200
/** How long a runner must have had nothing to do before a small batch is taken to be the last. */
const IDLE_MS = 20
const BATCH_BYTES = 8_000_000
/** One batch is marked in the store while the one before it is written. */
const BATCHES_AT_ONCE = 2

export interface SinkOptions {
  /** By output identity. An output with no writer takes everything: that is a dry run. */
  writers: Map<string, Writer>
  batchSize: number
  /** Whether more parcels are on their way, so that a small batch should wait for them. */
  expectsMore(): boolean
  failed(error: unknown): void
}

/** Gathers parcels into batches, and delivers each: mark as uncertain, write, report. */
export class Sink {
  readonly progress = new Condition()
  #parcels: Parcel[] = []
  #changes = 0
  #bytes = 0
  #overdue = false
  #delivering = 0
  #reports: Report[] = []
  readonly #linger: Alarm
  readonly #idle: Alarm

  constructor(
    private readonly options: SinkOptions,
    private readonly environment: Environment,
  ) {
    const flush = () => {
      this.#overdue = true
      this.poke()
    }
    this.#linger = new Alarm(environment.clock, flush)
    this.#idle = new Alarm(environment.clock, () => options.expectsMore() || flush())
  }

  /** A full batch is waiting for the outputs, so the fetching must wait too. */
  get full(): boolean {
    return this.#changes >= this.options.batchSize || this.#bytes >= BATCH_BYTES
  }

  get empty(): boolean {
    return this.#parcels.length === 0 && this.#delivering === 0 && this.#reports.length === 0
  }

  add(parcel: Parcel): void {
    if (parcel.changes.size === 0) return this.report(parcel.report)
    const lists = [...parcel.changes.values()]
    this.#parcels.push(parcel)
    this.#changes += Math.max(...lists.map((changes) => changes.length))
    for (const change of lists.flat()) if (change.op === 'upsert') this.#bytes += sizeOf(change)
    this.#linger.set(this.environment.clock.now() + LINGER_MS)
    this.poke()
  }

  /** Reports an item that needs no write. */
  report(report: Report): void {
    const { daemon, clock } = this.environment
    // A pause must reach the daemon before the slot that this item frees.
    if (report.failure?.pauseBin) return daemon.tell('settle', [report])
    if (this.#reports.push(report) > 1) return
    clock.soon(() => {
      daemon.tell('settle', this.#reports.splice(0))
      this.progress.changed()
    })
  }

  /** Starts a batch if one is due. */
  poke(): void {
    if (this.#parcels.length === 0 || this.#delivering >= BATCHES_AT_ONCE) return
    if (!this.full && !(this.#overdue && this.#delivering === 0)) {
      this.#idle.clear()
      if (!this.options.expectsMore()) this.#idle.set(this.environment.clock.now() + IDLE_MS)
      return
    }

    const parcels = this.#parcels
    this.#parcels = []
    this.#changes = 0
    this.#bytes = 0
    this.#overdue = false
    this.#linger.clear()
    this.#idle.clear()
    this.#delivering++
    this.progress.changed()
    this.#deliver(parcels)
      .catch(this.options.failed)
      .finally(() => {
        this.#delivering--
        this.poke()
        this.progress.changed()
      })
  }

  /** Writes to every output at once, and ends only when all have, even if one is down. */
  async write(changesOf: (output: string) => Change[]): Promise<Map<string, Refusals>> {
    const writes = [...this.options.writers].map(
      async ([output, writer]) => [output, await writer.write(changesOf(output))] as const,
    )
    await Promise.allSettled(writes)
    return new Map(await Promise.all(writes))
  }

  async #deliver(offered: Parcel[]): Promise<void> {
    const { daemon } = this.environment
    const withheld = new Set(await daemon.call('intend', offered.map(intentOf)))
    const parcels = offered.filter(({ report }) => !withheld.has(report.turn))
    // Old parts go only once the new ones are in, or a refusal could leave a document with none.
    for (const op of ['upsert', 'delete']) {
      const due = (output: string) =>
        parcels.flatMap(({ changes, report }) => {
          const wasRefused = !report.outputs?.[output]
          if (wasRefused) return []
          return changes.get(output)?.filter((change) => change.op === op) ?? []
        })
      const refusals = await this.write(due)
      for (const parcel of parcels) noteRefusals(parcel, refusals)
    }
    const reports = offered.map(({ report }) =>
      withheld.has(report.turn) ? { ...report, wrote: false, withheld: true } : report,
    )
    daemon.tell('settle', reports)
  }
}

function intentOf({ report, changes }: Parcel): Intent {
  const parts: Intent['parts'] = {}
  for (const [output, list] of changes) parts[output] = list.map(partName)
  return { turn: report.turn, acl: report.acl, text: report.text, parts }
}

export function firstRefusal(
  changes: Change[],
  refusals: Refusals | undefined,
): string | undefined {
  if (!refusals?.size) return undefined
  return changes.map(({ key }) => refusals.get(key)).find((reason) => reason !== undefined)
}

function noteRefusals({ report, changes }: Parcel, refusals: Map<string, Refusals>): void {
  for (const [output, list] of changes) {
    const reason = firstRefusal(list, refusals.get(output))
    if (reason === undefined) continue
    delete report.outputs?.[output]
    report.failure ??= { reason, verdict: 'fail' }
  }
}
