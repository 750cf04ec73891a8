import { hash } from 'node:crypto'
import { type ApiJson, PermanentError } from 'trawld/sdk'
import { type GithubClient, isRefusal } from 'trawld/sdk/github'
import type { Options } from './options.ts'
import * as queries from './queries.ts'

const PERMISSIONS = { issues: 'Issues', pullRequests: 'Pull requests', discussions: 'Discussions' }

/** A new name or visibility changes a repository's documents, but none of their times. */
export const stateOf = ({ id, nameWithOwner, visibility }: ApiJson) => [
  id,
  nameWithOwner,
  visibility,
]

export const digest = (value: unknown) => hash('sha1', JSON.stringify(value)).slice(0, 16)

export function versionOf(thread: ApiJson, repository: ApiJson): string {
  const { updatedAt, activity, totalCommentsCount } = thread
  return `${updatedAt} ${digest([activity, totalCommentsCount, stateOf(repository)])}`
}

async function repositoriesUnder(client: GithubClient, given: string, heartbeat?: () => void) {
  const [owner, name] = given.split('/')
  if (name) {
    const repository = await client.find(queries.repositoryByName, { owner, name })
    return repository ? [repository] : []
  }
  const all = []
  try {
    for await (const page of client.pages(queries.repositoriesOf, { owner })) {
      all.push(...page)
      heartbeat?.()
    }
  } catch (error) {
    if (Object(error).type !== 'NOT_FOUND' || all.length > 0) throw error
  }
  return all
}

/** The repositories that the options name, and the names that the token finds nothing under. */
export async function findRepositories(
  client: GithubClient,
  options: Options,
  heartbeat?: () => void,
) {
  const found = new Map<string, ApiJson>()
  const missing: string[] = []
  for (const given of options.repositories) {
    const listed = await repositoriesUnder(client, given, heartbeat)
    if (listed.length === 0) missing.push(given)
    for (const repository of listed) found.set(repository.id, repository)
    heartbeat?.()
  }
  return { repositories: [...found.values()], missing }
}

export const notFound = (name: string) =>
  `the token finds no repository under ${name}; check the name, and the token's access to it`

/** What the job takes, less what the repository has turned off. */
export const kindsIn = (repository: ApiJson, options: Options) =>
  queries.KINDS.filter((kind) => options[kind] && repository[kind] !== false)

/** A repository's threads of one kind, or only those that were updated since a time. */
export async function* listThreads(
  client: GithubClient,
  repository: ApiJson,
  kind: queries.Kind,
  since?: number,
): AsyncGenerator<ApiJson[]> {
  const query = queries.threads(kind, since === undefined ? 'CREATED_AT' : 'UPDATED_AT')
  const isWanted = ({ updatedAt }: ApiJson) => Date.parse(updatedAt) >= (since ?? 0)
  try {
    for await (const page of client.pages(query, { id: repository.id })) {
      yield page.filter(isWanted)
      if (!page.every(isWanted)) return
    }
  } catch (error) {
    if (!isRefusal(Object(error))) throw error
    const { message } = Object(error)
    const remedy = `give the token "${PERMISSIONS[kind]}: read", or set \`${kind}: false\``
    throw new PermanentError(`${repository.nameWithOwner}: ${remedy} (${message})`)
  }
}
