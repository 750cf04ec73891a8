import type { ItemInput, OutcomeFilter, TakenItem } from './item.ts'

/** A job's durable queue. */
export interface QueueService {
  /**
   * Queues the items that this run has not reached yet, and resolves to how many those were. In
   * `process` they become links from the item at hand; elsewhere they are seeds.
   */
  enqueue(items: ItemInput | ItemInput[]): Promise<number>

  /**
   * Waits for an item. Resolves to `null` once no one can add another, or after `stop()`. With
   * `wait: false` it resolves to `null` whenever none is ready.
   */
  getNextItem(options?: { wait?: boolean }): Promise<TakenItem | null>

  /**
   * Unqueues every waiting item, after which this run deletes nothing for being unreached. Given a
   * filter, it instead clears the matching outcomes, so those items can be enqueued again.
   * Resolves to how many. Outputs, delivery records and links stay.
   */
  purge(filter?: OutcomeFilter): Promise<number>

  /** How many items are waiting. */
  size(): Promise<number>

  /** Whether no item is waiting. Some may still be in flight, and add more. */
  isEmpty(): Promise<boolean>

  /** Whether this item is waiting. */
  isEnqueued(id: string): Promise<boolean>

  /**
   * Those of these ids that have a document, or are queued and may get one. It can change later in
   * the run, so an outcome that rests on it names them in `dependsOn`.
   */
  findDocuments(ids: string[]): Promise<string[]>

  /**
   * Queues known items again: all of them, those with a matching last outcome, or with
   * `indexed: false` those that have no document in the outputs. Resolves to how many.
   */
  enqueueExisting(filter?: OutcomeFilter & { indexed?: boolean }): Promise<number>

  /** Declares the listing complete: this run deletes what it does not reach, despite a cursor. */
  removeNotInQueue(): Promise<void>

  /** Ends the run early. Items in flight finish, and the rest stay queued for the next run. */
  stop(): Promise<void>

  /**
   * Takes a named lock, and resolves to whether this caller won it. Items enqueued with
   * `after: [name]` wait while it is held. It is released when its holder settles or dies.
   */
  beginEvent(name: string): Promise<boolean>

  /** Releases a lock taken with `beginEvent`. */
  completeEvent(name: string): Promise<void>

  /** Starts the caller's time limit afresh. Call it after each piece of a long task. */
  heartbeat(): void
}
