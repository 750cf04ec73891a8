import { hash } from 'node:crypto'
import type { Repository } from '../instances.ts'
import type { Item, ItemInput, ItemSpec, Outcome, TakenItem } from '../item.ts'
import type { QueueService } from '../queue.ts'

/** What one call to a repository gave, in a form that can be compared. */
export interface Answer {
  /** An outcome's status; for `seed`, `listed`, or `partial` if it says that its listing is. */
  status: string
  /** What it enqueued, less what it reported as gone. */
  items: ItemSpec[]
  /** The document, as JSON. */
  document?: string
  warning?: string
}

export type RepositoryCall = (instance: Repository, signal: AbortSignal) => Promise<Answer>

/** An empty queue that takes any call. */
export function queueWith(methods: Partial<QueueService> = {}): QueueService {
  const results: Record<string, unknown> = {
    getNextItem: null,
    findDocuments: [],
    beginEvent: true,
  }
  return new Proxy(methods as QueueService, {
    get: (_, name: keyof QueueService) =>
      methods[name] ?? (async () => (name in results ? results[name] : 0)),
  })
}

export function itemOf({ id, url, data }: ItemSpec): Item {
  const parents = async () => (data === undefined ? [] : [{ id: '', data }])
  return { id: String(id), url, data, indexed: false, attempt: 1, parents, declareAcl() {} }
}

function collector() {
  const items: ItemSpec[] = []
  async function enqueue(given: ItemInput | ItemInput[]): Promise<number> {
    const specs = [given].flat().map((item) => (typeof item === 'object' ? item : { id: item }))
    for (const spec of specs) if (!spec.gone) items.push({ ...spec, id: String(spec.id) })
    return specs.length
  }
  return { items, enqueue }
}

export const seeding: RepositoryCall = async (instance, signal) => {
  const { items, enqueue } = collector()
  let isStopped = false
  const stop = async () => {
    isStopped = true
  }
  const result = await instance.seed({ queue: queueWith({ enqueue, stop }), signal })
  return { status: isStopped || Object(result).complete === false ? 'partial' : 'listed', items }
}

async function documentOf(outcome: Outcome): Promise<string | undefined> {
  if (outcome.status !== 'ok') return undefined
  const { body, ...rest } = outcome.document
  const bytes = Buffer.from(await new Blob(body ? [body] : []).arrayBuffer())
  return JSON.stringify({
    ...rest,
    start: bytes.toString('utf8', 0, 200),
    sum: hash('sha1', bytes),
  })
}

/** Hands one item to a repository's own loop. */
async function crawlOne(
  instance: Repository,
  item: Item,
  queue: QueueService,
  signal: AbortSignal,
) {
  let outcome: Outcome = { status: 'failed', reason: 'it was not settled' }
  const settle = async (given: Outcome) => {
    outcome = given
  }
  const { enqueue, heartbeat } = queue
  const waiting: TakenItem[] = [
    { ...item, signal, enqueue, heartbeat, settle, fail: async () => {} },
  ]
  const getNextItem = async () => waiting.pop() ?? null
  await instance.crawl?.({ queue: queueWith({ enqueue, getNextItem }), signal })
  return outcome
}

export function processing(spec: ItemSpec, indexed: boolean): RepositoryCall {
  return async (instance, signal) => {
    const { items, enqueue } = collector()
    const queue = queueWith({ enqueue })
    // With nothing to lose, a repository may rightly skip what it is refused.
    const item = { ...itemOf(spec), indexed, hadLinks: true }
    const outcome: Outcome = await (instance.process?.(item, { queue, signal }) ??
      crawlOne(instance, item, queue, signal))
    await enqueue(outcome.links ?? [])
    const warning = outcome.warning ?? Object(outcome).document?.warning
    return { status: outcome.status, items, document: await documentOf(outcome), warning }
  }
}
