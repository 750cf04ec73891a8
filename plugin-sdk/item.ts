import type { AclLevel, Json, RawDocument } from './document.ts'

/** An item to enqueue, with more than its id. */
export interface ItemSpec {
  /** Unique in the job, and the same in every run. At most 8,192 characters. */
  id: string
  /** Handed back as `item.url`, and the document's `url` unless it names its own. */
  url?: string
  /** If it equals the delivered version, the item settles as unchanged with no call to the plugin. */
  version?: string
  /** Carried down to the item as `item.data`. The item is redone when it changes. At most 64 kB. */
  data?: Json
  /** The name under which `maxHops` counts this link; `link` by default. `redirect` costs no hop. */
  linkType?: string
  /** The group that throttles count it in. By default the host of a web address, else `''`. */
  bin?: string
  /** From 1 to 10, and 5 by default. Higher goes first. */
  priority?: number
  /** Events (see `beginEvent`) that the item waits for while someone holds them. */
  after?: string[]
  /** Processes the item even if this run already has; ten times at most. */
  again?: boolean
  /** Reports a deletion: the item settles as `gone` with no call to the plugin. */
  gone?: boolean
}

/** An id, or an id with details. */
export type ItemInput = string | ItemSpec

/** An item that a repository is asked to process. */
export interface Item {
  id: string
  url?: string
  /** The version that every output holds. Absent whenever the document must be fetched again. */
  version?: string
  /** The data carried down from the parent with the lowest id. */
  // biome-ignore lint/suspicious/noExplicitAny: plugins read back their own JSON, as from JSON.parse
  data?: any
  /** Whether any output may hold a document for this item, current or not. */
  indexed: boolean
  /** Whether it gave links when it last answered. A failure keeps them, and any answer replaces them. */
  hadLinks?: boolean
  /** Whether a push named it. Its `data` may then be out of date, or absent if no listing gave it. */
  refreshed?: boolean
  /** Whether the run did not reach it, and asks because of `weakLinks`. Its `data` is then from an earlier run. */
  unlinked?: boolean
  /** Counts this run's tries from 1. */
  attempt: number
  /** The data from every parent that gave some, ordered by parent id. Seeding's id is `''`. */
  parents(): Promise<{ id: string; data: Json }[]>
  /**
   * Gives the item's permissions before it is read. If it then fails or runs out of time, a copy with
   * other permissions is deleted, and its stored links are dropped. The last call counts.
   */
  declareAcl(acl: AclLevel[] | undefined): void
}

/** An item taken with `getNextItem`, which its taker must settle or fail. */
export interface TakenItem extends Item {
  /** Aborted when the item runs out of time, or the run stops. */
  readonly signal: AbortSignal
  /** Enqueues links from this item. Resolves to how many were newly queued. */
  enqueue(items: ItemInput | ItemInput[]): Promise<number>
  /** Starts the item's time limit afresh. */
  heartbeat(): void
  /** Hands the outcome over. It waits for room, not for the outputs. */
  settle(outcome: Outcome): Promise<void>
  /** Does what throwing `error` from `process` would. */
  fail(error: unknown): Promise<void>
}

/** Another item that an outcome was decided by, as the repository saw it. */
export interface Dependency {
  id: string
  /** The version of its document. Absent if it had none. */
  version?: string
  /** This item duplicates that document, so the deletion guard need not hold this one's copy. */
  duplicate?: boolean
}

/** What any outcome may carry. */
export interface OutcomeDetails {
  /** A status from the source, such as HTTP's, for reports, `purge` and `enqueueExisting`. */
  code?: number
  /** How much was downloaded for it, for the run's summary. By default, the size of its document. */
  bytes?: number
  /** Links from this item. Like `enqueue`, but with no wait for a count. */
  links?: ItemInput[]
  /** Once any of these differs from what the job holds, the item is redone, with no `version`. */
  dependsOn?: Dependency[]
  /** Says what could not be read, and the remedy. The run's summary counts it, and `explain` shows it. */
  warning?: string
}

/** What an outcome with no document may carry. */
export interface NoDocument {
  version?: string
  /**
   * What the source showed in place of the document, if that could be an error page. When several
   * indexed items turn to showing one text, that is taken for an outage, and their copies stay.
   */
  shown?: string
}

/**
 * What a repository found. `container`, `skipped` and `gone` prove that there is no document, so
 * an earlier copy is deleted; when in doubt, throw instead. A `version` must change whenever the
 * content, the links or the permissions do. It defaults to the one that the item was enqueued with.
 */
export type Outcome = OutcomeDetails &
  (
    | { status: 'ok'; document: RawDocument; version?: string }
    | { status: 'unchanged' }
    | ({ status: 'container'; reason?: string } & NoDocument)
    | ({
        status: 'skipped'
        reason: string
        /** It holds a secret, so an earlier copy is deleted whatever the deletion guard says. */
        sensitive?: boolean
      } & NoDocument)
    | { status: 'gone'; reason?: string }
    | {
        /** Like throwing, for an item whose content cannot be read though its permissions can. */
        status: 'failed'
        reason: string
        /** If these differ from those of the earlier copy, that copy is deleted, and its stored links are dropped. */
        acl?: AclLevel[]
      }
  )

/** How an item last ended. */
export type ItemStatus = Outcome['status']

/** Picks items by their last outcome. An item must match every key that is given. */
export interface OutcomeFilter {
  status?: ItemStatus | ItemStatus[]
  code?: number | number[]
}
