import type { AclLevel, ItemInput, Json, Outcome, RawDocument, TakenItem } from 'trawld/sdk'
import { digest, digestText } from '../../digest.ts'
import type { ItemResult } from '../../sync/results.ts'
import type { Assignment, ToDaemon } from '../protocol.ts'
import type { Bag } from './bag.ts'
import type { Deadline } from './deadline.ts'
import { EnqueueSender } from './enqueue-sender.ts'
import type { TakenAssignment } from './inbox.ts'
import type { Plugin } from './plugin.ts'
import { checkAcl, checkOutcome } from './validate.ts'

/** What an item needs from the runner around it. */
export interface ItemDeps {
  daemon: ToDaemon
  repository: Plugin<'repository'>
  /** Takes over a finished item, and resolves once there is room for another. */
  submit(assignment: Assignment, result: ItemResult, document?: RawDocument): Promise<void> | void
  /** The items that are taken and not yet handed over. */
  active: Bag<ActiveItem>
  onTimeout(): void
  /** Stops the clock of a `crawl` loop, if there is one, while it waits for the host. */
  pauseLoop(wait: Promise<void>): Promise<void>
}

/** One item, from when it is taken until its outcome is handed over. */
export class ActiveItem implements TakenItem {
  readonly id: string
  readonly url?: string
  readonly version?: string
  readonly data?: Json
  readonly indexed: boolean
  readonly hadLinks: boolean
  readonly refreshed: boolean
  readonly unlinked: boolean
  readonly attempt: number
  readonly #taken: TakenAssignment
  readonly #deps: ItemDeps
  readonly #links: EnqueueSender
  readonly #deadline: Deadline
  readonly #method: string
  #acl?: AclLevel[]
  #done = false

  constructor(taken: TakenAssignment, deps: ItemDeps) {
    const { assignment } = taken
    this.id = assignment.id
    this.url = assignment.url
    this.version = assignment.version
    this.data = assignment.data
    this.indexed = assignment.indexed
    this.hadLinks = assignment.hadLinks ?? false
    this.refreshed = assignment.refreshed ?? false
    this.unlinked = assignment.unlinked ?? false
    this.attempt = assignment.attempt
    this.#taken = taken
    this.#deps = deps
    this.#links = new EnqueueSender(deps.daemon, assignment.seq)
    this.#method = deps.repository.instance.crawl ? 'crawl' : 'process'
    this.#deadline = deps.repository.deadline(this.#method, (reason) => {
      deps.onTimeout()
      void this.fail(reason)
    })
    deps.active.add(this)
  }

  get signal(): AbortSignal {
    return this.#deadline.signal
  }

  get settled(): boolean {
    return this.#done
  }

  parents() {
    return this.#deps.daemon.call('parents', this.#taken.assignment.seq)
  }

  /** Bound, since plugins destructure their items. */
  readonly declareAcl = (acl: AclLevel[] | undefined): void => {
    this.#acl = checkAcl(acl)
  }

  async enqueue(items: ItemInput | ItemInput[]): Promise<number> {
    if (this.#done) {
      throw new Error(`${this.id} has settled or timed out; enqueue its links before that`)
    }
    // A folder of millions takes long to list, so the limit is on silence here too.
    return this.#deadline.pauseDuring(() => this.#links.enqueue(items))
  }

  heartbeat(): void {
    this.#deadline.restart()
  }

  beginEvent(name: string): Promise<boolean> {
    return this.#deps.daemon.call('beginEvent', { name, seq: this.#taken.assignment.seq })
  }

  async settle(outcome: Outcome): Promise<void> {
    if (this.#done) return
    let found: ItemResult['found']
    let text: string | undefined
    let document: RawDocument | undefined
    let bytes: number | undefined
    try {
      const checked = checkOutcome(outcome)
      const { status, version, code, reason, links, shown, sensitive, acl = this.#acl } = checked
      if (status === 'failed') {
        const failure = { ...this.#deps.repository.failure(this.#method, reason), code }
        if (links) this.#links.link(links)
        // As after a document that a transformation failed on, the links stand.
        const answer = links ? { status: 'ok' as const, code } : undefined
        return this.#finish({ failure, found: answer, acl: acl && digest(acl) })
      }
      if (status === 'ok') document = this.#deps.repository.document(checked.document)
      if (links) this.#links.link(links)
      if (shown !== undefined) text = digestText(shown)
      found = { status, version, code, reason }
      bytes = checked.bytes
      if (checked.warning) found.warning = checked.warning
      if (checked.dependsOn?.length) found.dependsOn = checked.dependsOn
      if (status === 'skipped' && sensitive && this.indexed) {
        found.exposed = true
        this.#deps.repository.warn(`${this.id} was indexed, and its copy is deleted: ${reason}`)
      }
    } catch (error) {
      return this.fail(error)
    }
    return this.#finish({ found, text, bytes }, document)
  }

  fail(error: unknown): Promise<void> {
    const { name, message: reason, warns } = Object(error)
    if (name !== 'SkipDocument') return this.blame(error)
    return this.settle({ status: 'skipped', reason, warning: warns ? reason : undefined })
  }

  /** Fails it whatever the error says, since that may be about another item. */
  async blame(error: unknown): Promise<void> {
    if (this.#done) return
    const failure = this.#deps.repository.failure(this.#method, error)
    return this.#finish({ failure, acl: this.#acl && digest(this.#acl) })
  }

  async #finish(fields: Omit<ItemResult, 'seq'>, document?: RawDocument): Promise<void> {
    const { assignment, release } = this.#taken
    this.#done = true
    this.#deadline.end()
    const submit = () => this.#deps.submit(assignment, { seq: assignment.seq, ...fields }, document)
    const waiting = this.#links.sending?.then(submit) ?? submit()
    // Going on at once would nest the calls for a whole batch of items.
    await (waiting && this.#deps.pauseLoop(waiting))
    this.#deps.active.delete(this)
    release()
  }
}
