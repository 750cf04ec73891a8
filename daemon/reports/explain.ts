import { type Exclusion, z } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import { planOf, withAttachments } from '../definitions/fingerprint.ts'
import { stepName } from '../definitions/resolve-step.ts'
import { digestText } from '../digest.ts'
import type { Job } from '../jobs/job.ts'
import { userAccessShape } from '../plugin-calls/search/explain-access.ts'
import { withoutFragment } from '../plugin-calls/search/which-job.ts'
import { shape, type TypeOf } from '../shapes.ts'
import { holdsParts } from '../store/indexes.ts'
import type { ItemRecord } from '../store/records.ts'
import type { JobReader } from '../store/store.ts'
import { historyOf, historyShape } from './item-history.ts'
import { holdingStates, holdings, itemShape, viewOf, wayTo } from './item-view.ts'
import { relevance } from './relevance.ts'

type ExplainDeps = Needs<'pluginCalls' | 'definitions' | 'scrubber' | 'store'>

const heldByOutput = () =>
  z.object({
    output: z.string(),
    holds: z.enum(holdingStates).describe('`uncertain` if a write began and was not confirmed'),
    records: z.int().describe('How many records it holds of the item'),
  })

export const explanationShape = shape(
  'Explanation',
  "Why an item is, or is not, in a job's outputs",
  () =>
    itemShape()
      .partial()
      .extend({
        job: z.string(),
        id: z.string(),
        known: z
          .boolean()
          .describe('The job has a record of it. If not, `reason` says what kept it out'),
        foreign: z
          .boolean()
          .optional()
          .describe('Its repository gave it no id, as for a path outside its folder'),
        path: z.array(z.string()).optional().describe('The ids from its seed down to itself'),
        hops: z
          .record(z.string(), z.int())
          .optional()
          .describe('How far it is from a seed, by link type'),
        outputs: z.array(heldByOutput()).optional(),
        history: historyShape().optional().describe('Newest first, with its last five updates'),
        access: userAccessShape().optional(),
      }),
)
export type Explanation = TypeOf<typeof explanationShape>

async function askRepository(job: Job, target: string, deps: ExplainDeps): Promise<Exclusion> {
  const resolved = job.latest
  if (!resolved?.repository) return {}
  const answer = await deps.pluginCalls.invoke(resolved.repository, 'explain', [target], {
    jobContext: deps.definitions.jobContextFor(job.name),
    timeout: resolved.settings.itemTimeout,
  })
  return answer?.result ?? {}
}

/** The item whose document is at this address, which a citation may follow with a place. */
async function recordAt(reader: JobReader, target: string): Promise<ItemRecord | undefined> {
  for (const url of new Set([target, withoutFragment(target)])) {
    const [entry] = await reader.indexed('addressed', { prefix: digestText(url), limit: 1 })
    if (entry) return (await reader.items([entry.id]))[0]
  }
  return undefined
}

/** A refresh of something that is no id leaves a record under that very text. */
const isDeadEnd = (record: ItemRecord | undefined) =>
  !record || (record.outcome?.status === 'gone' && !holdsParts(record))

/** A host, as in `example.org/guide` or `localhost:8080`, which could also be a relative path. */
const BARE_ADDRESS =
  /^(?:[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+|localhost|\[[\da-f:]+\](?::\d+)?)(?:[/?#]|$)/i

/** An address may be given without its scheme. */
export async function explain(job: Job, target: string, deps: ExplainDeps): Promise<Explanation> {
  const asTyped = await explainAsTyped(job, target, deps)
  if ((asTyped.known && asTyped.status !== 'gone') || !BARE_ADDRESS.test(target)) return asTyped
  const all = [asTyped]
  for (const scheme of ['https', 'http']) {
    all.push(await explainAsTyped(job, `${scheme}://${target}`, deps))
  }
  const best = Math.max(...all.map(relevance))
  return all.find((one) => relevance(one) === best) as Explanation
}

async function explainAsTyped(job: Job, target: string, deps: ExplainDeps): Promise<Explanation> {
  const { reader, state } = job.writer
  let [record] = await reader.items([target])
  let answer: Exclusion = {}
  if (isDeadEnd(record)) {
    answer = await askRepository(job, target, deps).catch((error) => ({
      reason: `the job has no record of it, and its repository could not say why: ${error.message}`,
    }))
    const [named] = await reader.items([answer.id ?? target])
    record = isDeadEnd(named) ? ((await recordAt(reader, target)) ?? named ?? record) : named
  }
  if (!record) {
    const unlinked =
      state.runs === 0
        ? 'the job has not run yet'
        : 'it is no seed, and nothing that the job reached links to it'
    return {
      job: job.name,
      id: answer.id ?? target,
      known: false,
      foreign: answer.id === undefined || undefined,
      indexed: false,
      reason: deps.scrubber.scrub(answer.reason ?? unlinked),
    }
  }

  const { latest } = job
  const resolved = latest && (await withAttachments(latest, deps.definitions.config.baseDir))
  const outputs = resolved && holdings(record, planOf(resolved, state))
  return {
    job: job.name,
    known: true,
    ...viewOf(record, job.activeRun?.queue.isInFlight(record) ?? false),
    path: await wayTo(reader, record),
    hops: record.hops,
    history: await historyOf(deps.store, job.name, record),
    outputs: outputs?.map((holding, index) => {
      const step = resolved?.outputs[index]
      return { output: step ? stepName(step) : '', ...holding }
    }),
  }
}
