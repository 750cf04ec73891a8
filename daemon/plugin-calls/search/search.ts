import type { SearchQuery } from 'trawld/sdk'
import { stepName } from '../../definitions/resolve-step.ts'
import { TrawldError } from '../../errors.ts'
import { askOutput } from './ask-output.ts'
import { reasonOf } from './calls.ts'
import { type Found, mergeFound } from './found.ts'
import {
  type Question,
  questionsFor,
  type Reach,
  type SearchRequest,
  unsearchable,
} from './questions.ts'
import { RERANKED, rerank } from './rerank.ts'
import { BUILT_IN, isBuiltIn, isNamed, outputsOf, type SearchDeps } from './targets.ts'

async function askAll(questions: Question[], query: SearchQuery, deps: SearchDeps) {
  const errors: unknown[] = []
  const asked = questions.map(
    async ({ target, narrowing }): Promise<Partial<Found> | undefined> => {
      const { output, members } = target
      try {
        const found = await askOutput(target, { ...query, ...narrowing }, deps)
        if (!found && isBuiltIn(output)) {
          throw new TrawldError(
            'plugin_failed',
            `the output in ${output.plugin.source} cannot be searched`,
          )
        }
        for (const member of found ? [] : members) unsearchable.add(member.output)
        // An index that no job uses has no say in the mode.
        return found && members.length === 0 ? { ...found, mode: undefined } : found
      } catch (error) {
        errors.push(error)
        const warning = `${stepName(output)} could not be searched: ${reasonOf(error, deps)}`
        return { warnings: [warning], unsearched: members.map(({ job }) => job) }
      }
    },
  )
  const answers = await Promise.all(asked)
  const hasWorked = answers.some((answer) => answer?.mode || answer?.total)
  if (errors.length > 0 && !hasWorked) throw errors[0]
  return answers
}

/** Searches each job in one of its outputs, and merges the hits. */
export async function search(
  request: SearchRequest,
  reach: Reach,
  deps: SearchDeps,
): Promise<Found> {
  const { output, rerank: reranks, user, ...query } = request
  const { offset, limit } = query
  const { questions, warnings } = await questionsFor(request, reach, deps)
  const isPagedHere = reranks || questions.length > 1
  const depth = Math.max(offset + limit, reranks ? RERANKED : 0)
  const page = isPagedHere ? { offset: 0, limit: depth } : { offset, limit }
  const answers = await askAll(questions, { ...query, ...page }, deps)
  // Those jobs' next outputs are asked instead.
  if (answers.includes(undefined)) return search(request, reach, deps)

  let found = mergeFound([...(answers as Partial<Found>[]), { warnings }], {
    ...query,
    ...page,
    offset: 0,
  })
  if (reranks) {
    const { embed } =
      questions.flatMap(({ target }) => target.members).find(({ embed }) => embed) ?? {}
    found = await rerank(found, query.text, embed, deps)
  }
  return isPagedHere ? { ...found, items: found.items.slice(offset, offset + limit) } : found
}

/** Why nothing could ever be found in a request's jobs, if so. It throws for an output that none has. */
export function whyUnsearchable({ jobs, output: name }: SearchRequest, deps: SearchDeps) {
  const { definitions } = deps
  const outputsIn = (job: string) => outputsOf(job, deps).map(({ output }) => output)
  const all = (jobs ?? [...definitions.jobs.keys()]).flatMap(outputsIn)
  const named = all.filter((output) => isNamed(output, name))
  if (name !== undefined && name !== BUILT_IN && named.length === 0) {
    const choices = [...new Set(all.map(stepName))].join(', ')
    throw new TrawldError(
      'no_such_output',
      `there is no output "${name}" here; choose from ${choices}`,
    )
  }
  if (named.length === 0 || !named.every((output) => unsearchable.has(output))) return undefined
  const names = [...new Set(named.map(stepName))].join(', ')
  return `${names} cannot be searched; add the output ${BUILT_IN}`
}
