import type { Dependency, ItemSpec, ItemStatus, Json, RunSummary } from 'trawld/sdk'

/** Raise this with any change to what is stored, and add a migration. */
export const FORMAT_VERSION = 2

/** A stored link. It keeps its `data`, but never a `version`, which is true only once. */
export type Link = string | Omit<ItemSpec, 'version' | 'again' | 'gone'>

/**
 * An item's links, as the keys of the pages that hold them. A key is a hash of the item's id and
 * the page, so an unchanged page is not written again, and goes when its record stops naming it.
 */
export type LinkSet = string[]

/** Content hashes by part number, or under `WHOLE` for a document that was not split. */
export type Parts = Record<string, string>
export const WHOLE = '-'
/** In place of a hash: the output may hold any version of this record, or none. */
export const UNCERTAIN = '?'
/** Starts the id, and the part name, of a record that an output listed by its key alone. */
export const STRAY = 'unknown record '

/** What one output holds of one document. */
export interface Delivery {
  parts: Parts
  /** The output's epoch when these were written. From an earlier one, every part is uncertain. */
  epoch: number
  /** What produced the parts. Absent once they may be out of date. */
  fingerprint?: string
  /** A hash of the permissions on the parts. */
  acl?: string
  /** The last fetch gave this output no document, so the parts are to go. */
  obsolete?: boolean
  /** It came from a backup, and the output may have been written since. */
  restored?: boolean
  /** Its deletion is held, and meanwhile it is kept from every reader. */
  hidden?: boolean
}

/** A deletion that is owed. */
export interface Deletion {
  state: 'pending' | 'held' | 'approved'
  /** From every output, not only where the delivery is obsolete. */
  whole?: boolean
  /** Held earlier, and proved again by this run. */
  reproved?: boolean
  /** The copy holds a secret or has outdated permissions, so it goes whatever the guard says. */
  exposed?: boolean
  /** It lost its last link, so an answer from the repository would not save it. */
  orphaned?: boolean
}

/** A new text that was not written, since it may be an error page. */
export interface Withheld {
  text: string
  /** An `undecided` one is `released`, or `held` for approval, once the run has seen the other items. */
  state: 'undecided' | 'released' | 'held' | 'approved'
}

/** How many documents have turned into one text: by their former text, or else `held` or `approved`. */
export type TextCounts = Record<string, number>

/** In place of a `seq`: the transaction gives the item the next one. */
export const NEW_SEQ = 0

/** An item's place in the queue, which it keeps while it is in flight. */
export interface Place {
  /** Unique in the job, and new with each queueing: it orders the queue, and exposes a stale result. */
  seq: number
  /** Not before this time. */
  due?: number
  /** Waiting for an event lock. */
  parked?: boolean
}

export interface LastOutcome {
  status: ItemStatus
  run: number
  time: number
  code?: number
  reason?: string
  /** The repository itself failed, so what the item now links to is unknown. */
  linksUnknown?: boolean
  /** It was taken as unchanged only because it was not due. */
  assumed?: boolean
  /** It failed in the way that an operator has accepted. */
  accepted?: boolean
  /** It failed only in that its new text was not taken. */
  withheld?: boolean
  /** The `dataHash` that it was processed with. */
  data?: string
}

/** The last fetch that was carried through to every output. */
export interface Fetched {
  status: 'ok' | 'container' | 'skipped'
  version?: string
  reason?: string
  /** What could not be read. */
  warning?: string
  /** A hash of its document's web address, if that is not its id. People ask for it by that. */
  address?: string
  /** The `dataHash` that it was processed with. */
  data?: string
  /** The other items that it was decided by, and the run in which it was. */
  dependsOn?: Dependency[]
  run?: number
}

export type CountedAs = 'added' | 'updated' | 'unchanged' | 'skipped' | 'failed' | 'accepted'

/** Everything that a job knows about one item. Runs are named by their numbers. */
export interface ItemRecord extends Pick<ItemSpec, 'id' | 'url' | 'bin' | 'priority' | 'after'> {
  /** The first run that saw it. */
  firstRun: number
  /** The last run that reached it. The fields down to `countedAs` describe that run. */
  run: number
  seed?: boolean
  /** The parent that reached it first. */
  via?: string
  hops?: Record<string, number>
  /** Its hops fell while it was queued, so its links must pass that on. */
  closer?: boolean
  /** The version that it was enqueued with. */
  offered?: string
  /** Failed tries in this pass. */
  tries?: number
  /** How often it was queued for the plugin. */
  passes?: number
  /** Asked for while it was queued: another pass, or to settle as gone. */
  next?: 'again' | 'gone'
  /** Where the run's summary counts it. */
  countedAs?: CountedAs

  /** The last run that found it only past the hop limit. */
  beyond?: number
  /** Enqueued through the API, so a seed of every run. */
  pinned?: boolean
  /** A complete run did not reach it. */
  lost?: boolean
  /** A run that reached it ended before it was done. */
  interrupted?: boolean
  /** The last run in which a push named it. */
  refreshed?: number
  /** It failed in this many refreshes, and another is to try it when it is due. */
  postponed?: { times: number; due: number }
  place?: Place
  /** When, and in which run, it was first found with nothing linking to it. */
  unlinked?: { since: number; run: number }
  /** Its hops when it was last within the limit, while it is past it. */
  formerHops?: Record<string, number>
  /** Whether seeding lists it; absent if that is not known. Kept where runs list only changes. */
  listed?: boolean
  /** Nothing but `via` has ever led to it. Kept where runs list only changes. */
  oneParent?: boolean
  /** The version on a parent's link to it, and the run that fetched that link. */
  linkVersion?: { from: string; version: string; run: number }

  /** Carried-down data by parent, sorted by parent id, with the last run that confirmed it. */
  carried?: { from: string; data: Json; run: number }[]
  dataHash?: string

  outcome?: LastOutcome
  /** The repository has answered for it at least once. */
  answered?: boolean
  fetched?: Fetched
  /** The last few times at which its document was rewritten, oldest first. */
  updates?: number[]
  /** The last run that redid it because of an item that it depends on. */
  redone?: number
  /** A hash of the failure that an operator has accepted. */
  accepted?: string

  /** Hashes of the text that the repository last gave, and of the one that it replaced. */
  text?: string
  formerText?: string
  withheld?: Withheld

  links?: LinkSet
  /** The run that fetched them. */
  linked?: number
  /** Pages of links from a try that has not settled. */
  draft?: LinkSet
  /** Link sets that were replaced, newest first, until a run shows that nothing depends on them. */
  former?: { pages: LinkSet; linked: number }[]
  /** The last run that followed the former links, and the last that kept them. */
  retraced?: number
  kept?: number
  /** Stored links that this run has yet to follow. */
  follow?: { pages: LinkSet; former?: boolean }
  /** A minimal run left its stored links unfollowed, and a cursor may have moved past them. */
  unfollowed?: boolean
  /** The last run that reached a failure with unknown links through it. */
  overFailure?: number

  /** By output identity. */
  deliveries?: Record<string, Delivery>
  /** It counts as one of the job's documents. */
  delivered?: boolean
  /** An output listed a copy of it, which the job did not know of. */
  adopted?: boolean
  deletion?: Deletion

  /** For continuous jobs: when to look again, and the age and hash that `expire` goes by. */
  revisit?: { due: number; interval: number }
  dated?: { time: number; hash: string }
}

/**
 * `revisit` is the work between a continuous job's runs, `refresh` processes pushed items, and
 * `deletions` carries out approved ones.
 */
export type RunKind = 'crawl' | 'revisit' | 'refresh' | 'deletions'

/** Whether the job counts as idle during such a run, and any other may take its place. */
export const isBackground = (kind: RunKind) => kind === 'revisit' || kind === 'refresh'

/** `seen` items are reached, or `beyond` the hop limit. `unlinked` counts only new ones. */
export type Total =
  CountedAs | 'deleted' | 'bytes' | 'seen' | 'beyond' | 'seeds' | 'settled' | 'unlinked' | 'adopted'

/** A run that has not ended, with all that resuming it needs. */
export interface RunState {
  number: number
  runId: string
  kind: RunKind
  mode: RunSummary['mode']
  startedAt: number
  /** A hash of the job's definition. A run whose job was edited does not resume. */
  definition: string
  phase: 'preparing' | 'crawling' | 'deleting'
  /** Time spent running, up to the last halt. */
  activeMs: number
  /** When the window of the schedule that started or resumed it closes. */
  closesAt?: number
  /** It has been given a slot at least once. */
  begun?: boolean
  /** It is resuming after a failure, or for a retry, so what failed is to be tried afresh. */
  retrying?: boolean
  /** An output was replaced after it had begun, so what it has done is to be done again. */
  mustRedo?: boolean
  totals: Partial<Record<Total, number>>
  seeded?: boolean
  /** Seeding has yet to enqueue anything, so its only seeds are pinned ones. */
  listedNothing?: boolean
  /** Seeding started over, and its new cursor could skip a change, so it is not kept. */
  relisted?: boolean
  /** What produced its documents; dropped if that changes on the way, which voids the cursor. */
  fingerprint?: string
  cursor?: Json
  givenCursor?: boolean
  /** The plugin called `removeNotInQueue`. */
  listedAll?: boolean
  /** `seed` returned `complete: false`. */
  partialListing?: boolean
  purged?: boolean
  stopped?: boolean
  newSeedFailed?: boolean
  /** It has reached all that it will, and is redoing what depends on other items. */
  reachedAll?: boolean
  /** The guard's verdict, once it has given one. */
  tooMany?: boolean
  /** A push asked for it, so no item is taken as unchanged for not being due. */
  wanted?: boolean
  /** The number of the last push that it has taken up. */
  pushed?: number
  /** What makes it partial, beside its counts. */
  causes?: string[]
}

/** What a job knows of one of its outputs. */
export interface OutputState {
  /** Rises whenever the output must be filled again. */
  epoch: number
  generation?: string
  /** The epoch in which its listing was last compared with the records. */
  reconciled?: number
  /** The job's `restores` when it was last checked. */
  restores?: number
  /** The identity of the `embed` step that made its vectors, or `mixed` while another redoes them. */
  embedder?: string
}

/** Everything that is kept once per job. It is read and written with every commit. */
export interface JobState {
  /** The last run number, and the last `seq`, that were given out. */
  runs: number
  lastSeq: number
  /** How many records bear each label. */
  counts: Record<string, number>
  /** By output identity. */
  outputs: Record<string, OutputState>
  /** How often its records have been loaded from a backup, with none here to compare them to. */
  restores?: number
  /** The last run that listed the whole source, and was complete. */
  lastListing?: number
  /** The fingerprint under which a document last had permissions. */
  restrictedUnder?: string
  /** A hash of what its transformations said that they could read, when a run last began. */
  capabilities?: string
  /** The job that it has taken the place of, by `renamedFrom`. */
  replaced?: string
  cursor?: { value: Json; fingerprint: string }
  run?: RunState
  paused?: 'manual' | 'window' | 'failure'
  lastRun?: RunSummary
  lastRefresh?: RunSummary
  /** Pushes are numbered as they are stored. Those past `done` are still to be carried out. */
  pushes?: { last: number; done: number }
  /** A push asked for a run, and none has begun since. */
  runWanted?: boolean
  /** When the first of the items that refreshes have postponed is due. */
  postponedUntil?: number
  /** What refreshes have deleted lately, which the guard counts together. */
  refreshDeletions?: { count: number; since: number }
  /** The last run was stopped by its plugin, so the next one takes its queue over. */
  handOver?: boolean
  /** When a run last got through, and when staleness was last raised. */
  freshAt?: number
  staleAt?: number
  /** By schedule hash: the time up to which its starts have been dealt with. */
  scheduled?: Record<string, number>
  /** What is being removed: first its documents from the outputs, and then its own records. */
  deleting?: 'documents' | 'records'
  /** A backup is being loaded into a job that had never run here. */
  restoring?: boolean
}

/** An output as it was written, with the connection that it named. Placeholders stay unexpanded. */
export interface UsedOutput {
  step?: unknown
  connection?: unknown
  /** One of the two spells out a secret. */
  hasSecret?: boolean
}

/** What it takes to delete a job's documents once the job, or one of its outputs, is not defined. */
export interface LastUsed {
  /** The configuration file that had the job, as a path from the data directory. */
  file?: string
  /** The job's own keys that its outputs need, as they were written. */
  settings?: Record<string, unknown>
  /** Every output that may hold its documents, by identity. One from format 1 or a backup may be empty. */
  outputs: Record<string, UsedOutput>
  /**
   * Format 1 identified a step's absolute paths relative to the configuration's folder. A job from
   * then keeps its identities by keeping that folder, which is `true` until its next run notes it.
   */
  pathBase?: string | true
}

export function newJobState(): JobState {
  return { runs: 0, lastSeq: 0, counts: {}, outputs: {} }
}
