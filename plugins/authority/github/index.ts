import { type ApiJson, bearerToken, defineAuthority, PermanentError, z } from 'trawld/sdk'
import {
  ANY_USER,
  GithubClient,
  type GithubFault,
  githubUrl,
  isRefusal,
  readersOf,
} from 'trawld/sdk/github'

const USER = 'query User($login: String!) { node: user(login: $login) { login } }'
const VIEWER = 'query Viewer { node: viewer { login } }'

// Collaborators include those who have access through a team or the organization. PRIVATE includes internal.
const ACCESS = `query Access($owner: String!, $login: String!, $after: String) {
  node: repositoryOwner(login: $owner) {
    list: repositories(first: 100, after: $after, privacy: PRIVATE, ownerAffiliations: [OWNER],
        orderBy: { field: CREATED_AT, direction: ASC }) {
      pageInfo { hasNextPage endCursor }
      nodes { id nameWithOwner
        collaborators(login: $login, affiliation: ALL, first: 1) { nodes { login } } } } } }`

/** One repository that will not say who reads it stays shut, and does not shut the others. */
const isAboutOneRepository = (fault: GithubFault) =>
  isRefusal(fault) && fault.path?.at(-1) === 'collaborators'

export default defineAuthority({
  name: 'github',
  description: 'The private repositories that a GitHub user may read',
  config: z.object({
    owners: z
      .array(z.string().regex(/^[\w-]+$/, 'expected the login of an organization or a user'))
      .min(1)
      .describe('The organizations or users whose repositories the job takes'),
    token: bearerToken().describe('A personal access token that may list their collaborators'),
    url: githubUrl,
  }),
  create(options, context) {
    const client = new GithubClient(options, context)

    async function privateRepositories(owner: string, login: string): Promise<ApiJson[]> {
      const all = []
      try {
        for await (const page of client.pages(ACCESS, { owner, login }, isAboutOneRepository)) {
          all.push(...page)
        }
      } catch (error) {
        if (Object(error).type !== 'NOT_FOUND') throw error
        throw new PermanentError(`GitHub has no organization or user named ${owner}`)
      }
      return all
    }

    return {
      async check() {
        const { login } = await client.find(VIEWER, {})
        for (const owner of options.owners) {
          const all = await privateRepositories(owner, login)
          const shut = all.filter(({ collaborators }) => !collaborators)
          if (shut.length === 0) continue
          throw new PermanentError(
            `the token may not list the collaborators of ${shut.length} of the repositories of ${owner}, such as ${shut[0].nameWithOwner}. Its owner needs write access to them, and a classic token the scopes repo and read:org`,
          )
        }
      },
      async namesOf(user) {
        const found = await client.find(USER, { login: user })
        if (!found) return []
        const { login } = found
        const lists = await Promise.all(
          options.owners.map((owner) => privateRepositories(owner, login)),
        )
        const isUser = (collaborator: ApiJson) => collaborator?.login === login
        const readable = lists
          .flat()
          .filter(({ collaborators }) => collaborators?.nodes.some(isUser))
        return [ANY_USER, ...readable.map(readersOf)]
      },
    }
  },
})
