import type { ItemInput, Json, Outcome, RawDocument, TakenItem } from 'trawld/sdk'
import { digestText } from '../../digest.ts'
import type { Assignment, Report } from '../../sync/results.ts'
import type { ToDaemon } from '../protocol.ts'
import type { Bag } from './bag.ts'
import type { Deadline } from './deadline.ts'
import { Enqueuer } from './enqueue-sender.ts'
import type { Turn } from './inbox.ts'
import type { Plugin } from './plugin.ts'
import { checkOutcome } from './validate.ts'

/** What an item needs from the runner around it. */
export interface Desk {
  daemon: ToDaemon
  repository: Plugin<'repository'>
  /** Takes over a finished item, and resolves once there is room for another. */
  handOver(assignment: Assignment, report: Report, document?: RawDocument): Promise<void> | void
  /** The items that are taken and not yet handed over. */
  inHand: Bag<ItemInHand>
  /** Set when an item runs out of time, which explains why a `crawl` loop then throws or hangs. */
  timedOut?: boolean
  /** Stops the clock of a `crawl` loop while it waits for the host. */
  excuse?<T>(wait: () => Promise<T>): Promise<T>
}

/** One item, from when it is taken until its outcome is handed over. */
export class ItemInHand implements TakenItem {
  readonly id: string
  readonly url?: string
  readonly version?: string
  readonly data?: Json
  readonly indexed: boolean
  readonly hadLinks: boolean
  readonly attempt: number
  readonly #turn: Turn
  readonly #desk: Desk
  readonly #links: Enqueuer
  readonly #deadline: Deadline
  readonly #method: string
  #done = false

  constructor(turn: Turn, desk: Desk) {
    const { assignment } = turn
    this.id = assignment.id
    this.url = assignment.url
    this.version = assignment.version
    this.data = assignment.data
    this.indexed = assignment.indexed
    this.hadLinks = assignment.hadLinks ?? false
    this.attempt = assignment.attempt
    this.#turn = turn
    this.#desk = desk
    this.#links = new Enqueuer(desk.daemon, assignment.turn)
    this.#method = desk.repository.instance.crawl ? 'crawl' : 'process'
    this.#deadline = desk.repository.deadline(this.#method, (reason) => {
      desk.timedOut = true
      void this.fail(reason)
    })
    desk.inHand.add(this)
  }

  get signal(): AbortSignal {
    return this.#deadline.signal
  }

  get settled(): boolean {
    return this.#done
  }

  parents() {
    return this.#desk.daemon.call('parents', this.#turn.assignment.turn)
  }

  async enqueue(items: ItemInput | ItemInput[]): Promise<number> {
    if (this.#done) {
      throw new Error(`${this.id} has settled or timed out; enqueue its links before that`)
    }
    // A folder of millions takes long to list, so the limit is on silence here too.
    return this.#deadline.excuse(() => this.#links.enqueue(items))
  }

  beginEvent(name: string): Promise<boolean> {
    return this.#desk.daemon.call('beginEvent', { name, turn: this.#turn.assignment.turn })
  }

  async settle(outcome: Outcome): Promise<void> {
    if (this.#done) return
    let found: Report['found']
    let text: string | undefined
    let document: RawDocument | undefined
    try {
      const checked = checkOutcome(outcome)
      const { status, version, code, reason, links, shown, sensitive } = checked
      if (status === 'ok') document = this.#desk.repository.document(checked.document)
      if (links) this.#links.link(links)
      if (shown !== undefined) text = digestText(shown)
      found = { status, version, code, reason }
      if (status === 'skipped' && sensitive && this.indexed) {
        found.exposed = true
        this.#desk.repository.warn(`${this.id} was indexed, and its copy is deleted: ${reason}`)
      }
    } catch (error) {
      return this.fail(error)
    }
    return this.#finish({ found, text }, document)
  }

  fail(error: unknown): Promise<void> {
    const { name, message: reason } = Object(error)
    return name === 'SkipDocument' ? this.settle({ status: 'skipped', reason }) : this.blame(error)
  }

  /** Fails it whatever the error says, since that may be about another item. */
  async blame(error: unknown): Promise<void> {
    if (this.#done) return
    return this.#finish({ failure: this.#desk.repository.failure(this.#method, error) })
  }

  async #finish(result: Omit<Report, 'turn'>, document?: RawDocument): Promise<void> {
    const { assignment, release } = this.#turn
    this.#done = true
    this.#deadline.end()
    const waitForRoom = async () => {
      if (this.#links.sending) await this.#links.sending
      await this.#desk.handOver(assignment, { turn: assignment.turn, ...result }, document)
    }
    await (this.#desk.excuse?.(waitForRoom) ?? waitForRoom())
    this.#desk.inHand.delete(this)
    release()
  }
}
