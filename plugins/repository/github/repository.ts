import type {
  AclLevel,
  ApiJson,
  Item,
  Json,
  Outcome,
  PluginContext,
  QueueService,
  Repository,
} from 'trawld/sdk'
import { ANY_USER, GithubClient, readersOf } from 'trawld/sdk/github'
import { createAttachments } from './attachments.ts'
import { check } from './check.ts'
import {
  digest,
  findRepositories,
  kindsIn,
  listThreads,
  notFound,
  stateOf,
  versionOf,
} from './listing.ts'
import type { Options } from './options.ts'
import * as queries from './queries.ts'
import { documentOf, postsBelow } from './thread.ts'
import { receive } from './webhook.ts'

/** A change may take a moment to reach the replica that is listed. */
const OVERLAP_MS = 300_000
const KIND_OF_TYPE = {
  Issue: 'issues',
  PullRequest: 'pullRequests',
  Discussion: 'discussions',
} as const
const gone: Outcome = {
  status: 'gone',
  reason: 'it is deleted, transferred, or hidden from the token',
}
const outOfScope: Outcome = { status: 'skipped', reason: 'the options do not take it' }

export function createGithub(options: Options, context: PluginContext): Repository {
  const client = new GithubClient(options, context)
  const attachments = createAttachments(options, context)
  const isPublicOpen = options.public ?? new URL(options.url).hostname === 'github.com'

  function aclOf(repository: ApiJson): AclLevel[] | undefined {
    if (repository.visibility !== 'PUBLIC') return [{ allow: [readersOf(repository)] }]
    return isPublicOpen ? undefined : [{ allow: [ANY_USER] }]
  }

  async function enqueueThreads(queue: QueueService, repository: ApiJson, since?: number) {
    // A minimal run enqueues threads as seeds. Data on those would have them fetched again, once the
    // next run reaches them through their repository.
    const data = since === undefined ? ({ acl: aclOf(repository) } as Json) : undefined
    for (const kind of kindsIn(repository, options)) {
      for await (const threads of listThreads(client, repository, kind, since)) {
        const items = threads.map((thread) => ({
          id: `threads/${thread.id}`,
          version: versionOf(thread, repository),
          data,
        }))
        await queue.enqueue(items)
      }
    }
  }

  /** GitHub reports no deletions, so the host gives the cursor only to a minimal run. */
  async function seed(queue: QueueService, cursor: ApiJson) {
    const { repositories, missing } = await findRepositories(client, options, queue.heartbeat)
    const next = {
      since: client.lastReplyTime - OVERLAP_MS,
      state: digest(repositories.map(stateOf)),
    }
    await queue.enqueue(missing.map((name) => `missing/${name}`))
    if (cursor?.state === next.state) {
      for (const repository of repositories) await enqueueThreads(queue, repository, cursor.since)
    } else {
      const items = repositories.map((repository) => ({
        id: `repositories/${repository.id}`,
        data: { acl: aclOf(repository) } as Json,
      }))
      await queue.enqueue(items)
    }
    return { cursor: next }
  }

  /** A push may name anything that the token can see. */
  async function isInScope(repository: ApiJson, item: Item, queue: QueueService) {
    if (item.data && !item.refreshed) return true
    const name = `${repository.nameWithOwner}/`.toLowerCase()
    const isNamedBy = (given: string) => name.startsWith(`${given.toLowerCase()}/`)
    if (options.repositories.some(isNamedBy)) return true
    // It may have been renamed since the options were written.
    const { repositories } = await findRepositories(client, options, queue.heartbeat)
    return repositories.some(({ id }) => id === repository.id)
  }

  async function readRepository(id: string, item: Item, queue: QueueService): Promise<Outcome> {
    const repository = await client.find(queries.repositoryById, { id })
    if (!repository?.id) return gone
    if (!(await isInScope(repository, item, queue))) return outOfScope
    await enqueueThreads(queue, repository)
    const { nameWithOwner: title, url, description } = repository
    const fields = { kind: 'repository', repository: title }
    const document = { title, url, text: description || title, fields, acl: aclOf(repository) }
    return { status: 'ok', document, version: digest(stateOf(repository)) }
  }

  async function readThread(id: string, item: Item, queue: QueueService): Promise<Outcome> {
    const thread = await client.find(queries.thread, { id })
    if (!thread?.repository) return gone
    const { repository } = thread
    const kind = KIND_OF_TYPE[thread.__typename as keyof typeof KIND_OF_TYPE]
    if (!options[kind] || !(await isInScope(repository, item, queue))) return outOfScope
    // A webhook gives the id of an old thread in its old form.
    if (thread.id !== id) {
      return { status: 'container', links: [{ id: `threads/${thread.id}`, again: true }] }
    }
    const acl = aclOf(repository)
    const document = documentOf(thread, await postsBelow(client, thread, queue.heartbeat))
    const links = attachments.linksIn(thread, document.text, acl)
    const version = versionOf(thread, repository)
    return { status: 'ok', document: { ...document, acl }, version, links }
  }

  async function read(item: Item, queue: QueueService): Promise<Outcome> {
    const [, kind, id = ''] = /^(\w+)\/(.+)/.exec(item.id) ?? []
    if (kind === 'repositories') return readRepository(id, item, queue)
    if (kind === 'threads') return readThread(id, item, queue)
    if (kind === 'files' && item.data) return attachments.read(item)
    if (kind !== 'missing') return outOfScope
    return { status: 'skipped', reason: notFound(id), warning: notFound(id) }
  }

  return {
    check: () => check(client, options),
    seed: ({ queue, cursor }) => seed(queue, cursor),
    process(item, { queue }) {
      item.declareAcl(item.data?.acl)
      return read(item, queue)
    },
    receive: (request) => receive(request, options.hookSecret),
  }
}
