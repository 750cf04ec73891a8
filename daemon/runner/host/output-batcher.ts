import type { Change } from 'trawld/sdk'
import { Alarm, Condition } from '../../async.ts'
import { partName } from '../../sync/record-key.ts'
import type { ItemResult, WriteIntent } from '../../sync/results.ts'
import { sizeOf } from './changes.ts'
import type { HostContext } from './host-context.ts'
import type { OutputWriter, Refusals } from './output-writer.ts'
import type { PendingWrite } from './process-document.ts'

/** How long a change may wait for others to share its write. */
const LINGER_MS = 200
/** How long a runner must have had nothing to do before a small batch is taken to be the last. */
const IDLE_MS = 5
const BATCH_BYTES = 8_000_000
/** One batch is marked in the store while the one before it is written. */
const BATCHES_AT_ONCE = 2

export interface OutputBatcherOptions {
  /** By output identity. An output with no writer takes everything: that is a dry run. */
  writers: Map<string, OutputWriter>
  batchSize: number
  /** Whether more documents are on their way, so that a small batch should wait for them. */
  expectsMore(): boolean
  failed(error: unknown): void
}

/** Gathers changes into batches. Each is noted by the daemon, written, and then reported. */
export class OutputBatcher {
  readonly progress = new Condition()
  #pendingWrites: PendingWrite[] = []
  #changes = 0
  #bytes = 0
  #overdue = false
  #delivering = 0
  #results: ItemResult[] = []
  readonly #linger: Alarm
  readonly #idle: Alarm

  constructor(
    private readonly options: OutputBatcherOptions,
    private readonly host: HostContext,
  ) {
    const flush = () => {
      this.#overdue = true
      this.poke()
    }
    this.#linger = new Alarm(host.clock, flush)
    this.#idle = new Alarm(host.clock, () => options.expectsMore() || flush())
  }

  /** A full batch is waiting for the outputs, so the fetching must wait too. */
  get full(): boolean {
    return this.#changes >= this.options.batchSize || this.#bytes >= BATCH_BYTES
  }

  get empty(): boolean {
    return this.#pendingWrites.length === 0 && this.#delivering === 0 && this.#results.length === 0
  }

  add(pending: PendingWrite): void {
    if (pending.changes.size === 0) return this.result(pending.result)
    this.#pendingWrites.push(pending)
    let longest = 0
    for (const changes of pending.changes.values()) {
      longest = Math.max(longest, changes.length)
      for (const change of changes) if (change.op === 'upsert') this.#bytes += sizeOf(change)
    }
    this.#changes += longest
    this.#linger.set(this.host.clock.now() + LINGER_MS)
    this.poke()
  }

  /** Reports an item that needs no write. */
  result(result: ItemResult): void {
    const { daemon, clock } = this.host
    // A pause must reach the daemon before the slot that this item frees.
    if (result.failure?.pauseBin) return daemon.notify('settle', [result])
    if (this.#results.push(result) > 1) return
    clock.soon(() => {
      daemon.notify('settle', this.#results.splice(0))
      this.progress.changed()
    })
  }

  /** Starts a batch if one is due. */
  poke(): void {
    if (this.#pendingWrites.length === 0 || this.#delivering >= BATCHES_AT_ONCE) return
    if (!this.full && !(this.#overdue && this.#delivering === 0)) {
      this.#idle.clear()
      if (!this.options.expectsMore()) this.#idle.set(this.host.clock.now() + IDLE_MS)
      return
    }

    const pendingWrites = this.#pendingWrites
    this.#pendingWrites = []
    this.#changes = 0
    this.#bytes = 0
    this.#overdue = false
    this.#linger.clear()
    this.#idle.clear()
    this.#delivering++
    this.progress.changed()
    this.#deliver(pendingWrites)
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

  async #deliver(offered: PendingWrite[]): Promise<void> {
    const { daemon } = this.host
    const withheld = new Set(await daemon.call('intend', offered.map(intentOf)))
    const pendingWrites = offered.filter(({ result }) => !withheld.has(result.seq))
    // Old parts go only once the new ones are in, or a refusal could leave a document with none.
    for (const op of ['upsert', 'delete']) {
      const refusals = await this.write((output) => changesDue(pendingWrites, output, op))
      for (const pending of pendingWrites) noteRefusals(pending, refusals)
    }
    const results = offered.map(({ result }) =>
      withheld.has(result.seq) ? { ...result, wrote: false, withheld: true } : result,
    )
    daemon.notify('settle', results)
  }
}

function changesDue(pendingWrites: PendingWrite[], output: string, op: string): Change[] {
  const due: Change[] = []
  for (const { changes, result } of pendingWrites) {
    const wasRefused = !result.outputs?.[output]
    if (wasRefused) continue
    for (const change of changes.get(output) ?? []) if (change.op === op) due.push(change)
  }
  return due
}

function intentOf({ result, changes }: PendingWrite): WriteIntent {
  const parts: WriteIntent['parts'] = {}
  for (const [output, list] of changes) parts[output] = list.map(partName)
  return { seq: result.seq, acl: result.acl, text: result.text, parts }
}

export function firstRefusal(
  changes: Change[],
  refusals: Refusals | undefined,
): string | undefined {
  if (!refusals?.size) return undefined
  return changes.map(({ key }) => refusals.get(key)).find((reason) => reason !== undefined)
}

function noteRefusals({ result, changes }: PendingWrite, refusals: Map<string, Refusals>): void {
  for (const [output, list] of changes) {
    const reason = firstRefusal(list, refusals.get(output))
    if (reason === undefined) continue
    delete result.outputs?.[output]
    result.failure ??= { reason, verdict: 'fail' }
  }
}
