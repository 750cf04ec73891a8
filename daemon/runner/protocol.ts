import type {
  AclLevel,
  ItemInput,
  ItemStatus,
  Json,
  Log,
  OutcomeFilter,
  OutputTraits,
  PluginContext,
  PluginKind,
  RepositoryTraits,
  SeedResult,
} from 'trawld/sdk'
import type { Account } from '../../plugin-sdk/http/api-client/host.ts'
import type { Parts } from '../store/records.ts'
import type { RetryPolicy } from '../sync/plan.ts'
import type { ItemResult, Listed, Removal, WriteIntent } from '../sync/results.ts'
import type { Rpc } from './rpc.ts'

// Everything that crosses between the daemon and a runner. It is all JSON, and a run sends no content.

/** A plugin's module and, for a drop-in, its code as it was when it was registered, by file URL. */
export interface PluginCode {
  url: string
  sources?: Record<string, string>
}

/** What the daemon knows of a plugin without running it. */
export interface PluginDescription extends RepositoryTraits, OutputTraits {
  kind: PluginKind
  name: string
  description?: string
  revision?: number | string
  local?: boolean
  /** JSON Schema. */
  configSchema: Record<string, unknown>
}

/** Whose OAuth tokens a step uses. Unlike its `scope`, this is the same whatever its options are. */
export interface StepAccount extends Pick<Account, 'name' | 'owner'> {
  /** The job that its job was renamed from. */
  formerOwner?: string
}

/** A plugin with its options, as one step of a job. */
export interface Step {
  kind: PluginKind
  name: string
  code: PluginCode
  options: Record<string, unknown>
  /** Whose `state` it shares. */
  scope: string
  account: StepAccount
}

export interface OutputStep extends Step {
  id: string
  transformations: Step[]
}

export type JobContext = Pick<
  PluginContext,
  'job' | 'arguments' | 'attachments' | 'dataDir' | 'configFiles' | 'network'
>

export interface RunSetup {
  jobContext: JobContext
  /** Absent when the run only deletes. */
  repository?: Step
  transformations: Step[]
  outputs: OutputStep[]
  concurrency?: number
  batchSize: number
  retry: RetryPolicy
  itemTimeout: number
  expire?: number
  /** Creates no output, and takes every write as done. */
  dry?: boolean
}

/** An item as a runner gets it. */
export interface Assignment {
  /** Its number in the queue, which names it in every message. */
  seq: number
  id: string
  url?: string
  version?: string
  data?: Json
  indexed: boolean
  hadLinks?: boolean
  refreshed?: boolean
  unlinked?: boolean
  attempt: number
  /** What each output holds, by identity. */
  held?: Record<string, Parts>
  /** The content hash of the document, if it was removed for its age. */
  expired?: string
}

/**
 * Items that a runner processes one after another, in one slot of the job's concurrency and of
 * their bin's. This lets the daemon enforce both limits without a round trip for every item.
 */
export interface WorkBatch {
  id: number
  items: Assignment[]
  /** The item may have crashed a runner, so each step is announced before it starts. */
  suspect?: boolean
}

/** One call to an instance, outside any run. */
export interface Invocation {
  step: Step
  jobContext: JobContext
  /** `consent`, or the name of any method of the instance. It is called with `args`, and then `{ signal }`. */
  hook: string
  args: unknown[]
  /** For a hook that has no result, since what it happens to return may not be JSON. */
  discardResult?: boolean
  timeout: number
}

export interface Seeded extends SeedResult {
  /** The source no longer takes the cursor. */
  isExpired?: boolean
}

/** What a repository says has changed. */
export interface Pushed {
  ids: string[]
  run?: boolean
}

/** A request to a job's hook, with its body in base64. */
export interface HookCall {
  method: string
  headers: [string, string][]
  query: string
  body: string
}

/** `refused` is why the repository did not take the request. */
export type Received = (Pushed & { reply?: Json }) | { refused: string }

/** What `trawld plugin try` wants of a runner. */
export interface TrialSetup {
  /** Enqueued in place of seeding. */
  item?: { id: string; data?: Json }
  cursor?: Json
  /** Whether to report each HTTP request. */
  requests?: boolean
  /** Where to wait for a debugger. */
  debugPort?: number
  /** What to give `trawld connect`, which does not know the trial's own job. */
  connectName?: string
}

export interface PreviewSetup extends Pick<Invocation, 'jobContext' | 'timeout'> {
  repository: Step
  transformations: Step[]
  /** An id, URL or path. */
  target: string
}

/** What one item would become. */
export interface Previewed {
  id: string
  status: ItemStatus
  reason?: string
  warning?: string
  title?: string
  url?: string
  acl?: AclLevel[]
  parts?: { text?: string; fields?: Record<string, unknown> }[]
  isCut?: boolean
}

export interface SentRequest {
  method: string
  url: string
  status?: number
  /** Why there was no answer. */
  error?: string
  ms: number
}

export interface OptionProblem {
  path: (string | number)[]
  message: string
}

export interface RunnerApi {
  /** Imports a module, and returns its plugins with the code that it was made from. */
  describe(
    input: PluginCode,
  ): Promise<{ plugins: PluginDescription[]; sources: Record<string, string>; error?: string }>
  validate(step: Step): Promise<OptionProblem[]>
  /** Resolves to nothing if the instance lacks the method. */
  invoke(invocation: Invocation): Promise<{ result?: unknown } | undefined>
  preview(setup: PreviewSetup): Promise<Previewed>
  /** Resolves to what the repository's `watch` has yielded since the last time, once it has. */
  nextPush(target: Omit<Invocation, 'hook' | 'args'>): Promise<Pushed>

  /** Creates a run's instances. `loops` tells whether the repository has a `crawl` of its own. */
  open(setup: RunSetup): Promise<{ loops: boolean }>
  /** By output identity. */
  inspectOutputs(): Promise<Record<string, { generation?: string; lists: boolean }>>
  /** A hash of the transformations' `capabilities`, if any has some. */
  capabilities(): Promise<{ hash?: string }>
  /** The first or the next page of what an output holds. An empty one is the last. */
  list(input: { output: string; first: boolean }): Promise<Listed[]>
  seed(input: { cursor?: Json }): Promise<Seeded>
  /** Takes items until `drain`, or until the repository's loop returns. */
  crawl(): Promise<void>
  work(batch: WorkBatch): void
  recall(): void
  /** Resolves to the reasons why any could not be deleted, by id. */
  remove(removals: Removal[]): Promise<[string, string][]>
  /** The same, but an output that can hide its records does that instead. */
  hide(removals: Removal[]): Promise<[string, string][]>
  /** Takes no more items, and resolves once those in flight have results. `abort` cuts them short. */
  drain(input: { abort: boolean }): Promise<void>
  close(): Promise<void>

  beginTrial(setup: TrialSetup): void
  /** Enough items have been tried. Resolves when the runner may be stopped. */
  finishTrial(wantsCursor: boolean): Promise<void>
}

export interface StateKey {
  scope: string
  key: string
}

/** What any plugin can ask for. */
export interface ServicesApi {
  log(line: { level: keyof Log; plugin: string; fields?: object; message?: string }): void
  getState(key: StateKey): Promise<Json | undefined>
  /** Resolves to the value once this runner alone may change it. */
  lockState(key: StateKey): Promise<Json | undefined>
  unlockState(input: StateKey & { update?: { value?: Json } }): Promise<void>
  /** Resolves to how long to wait. */
  throttle(input: { bin: string; rate?: number }): number
}

/** What a runner asks and reports during a run. A `seq` names an item in flight. */
export interface QueueApi extends Pick<ServicesApi, 'throttle'> {
  enqueue(input: { items: ItemInput[]; seq?: number }): Promise<number>
  /** An enqueue whose count no one waits for. */
  link(input: { items: ItemInput[]; seq?: number }): void
  /** Resolves to the `seq`s of the writes that must not be made. */
  intend(intents: WriteIntent[]): Promise<number[]>
  settle(results: ItemResult[]): void
  /** Returns items of a batch that were not started. */
  giveBack(input: { id: number; seqs: number[] }): void
  batchEnded(id: number): void
  /** From a `crawl` loop: how many batches it can hold and, if it is only waiting, its last. */
  demand(input: { batches: number; idleAfter?: number }): void
  takeNow(): Promise<void>
  purge(input: { filter?: OutcomeFilter }): Promise<number>
  size(): Promise<number>
  isEnqueued(id: string): Promise<boolean>
  findDocuments(ids: string[]): Promise<string[]>
  enqueueExisting(input: { filter?: OutcomeFilter & { indexed?: boolean } }): Promise<number>
  removeNotInQueue(): Promise<void>
  stop(): Promise<void>
  beginEvent(input: { name: string; seq?: number }): boolean
  completeEvent(name: string): void
  parents(seq: number): { id: string; data: Json }[]
  failRun(reason: string): void
  /** A write has outlived its deadline. Only the runner's death can make sure that it never lands. */
  stuck(reason: string): void
}

/** What a runner reports to `trawld plugin try`. */
export interface TrialApi {
  requested(request: SentRequest): void
  seeded(result: Seeded): void
  foundGone(id: string): void
}

export type DaemonApi = ServicesApi & QueueApi & TrialApi
export type ToRunner = Rpc<RunnerApi, DaemonApi>
export type ToDaemon = Rpc<DaemonApi, RunnerApi>

/** In the `error` of a module that loads but defines no plugin. */
export const NO_PLUGIN = 'the default export must come from'
