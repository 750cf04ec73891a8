import type { Api, ApiJson, ApiResponse } from '../api.ts'
import type { PluginContext } from '../context.ts'
import { PermanentError, RetryLater } from '../errors.ts'
import { webAddress } from '../http/options.ts'

/** What GitHub asks for when a limit names no time. */
const SECONDARY_WAIT_MS = 60_000
const isLimit = (message: string) => /rate limit|abuse detection/i.test(message)

/** An error that came with status 200. */
export interface GithubFault {
  type?: string
  path?: (string | number)[]
  message: string
}

/** Whether an error says that the token lacks a permission. */
export const isRefusal = ({ type }: GithubFault) =>
  type === 'FORBIDDEN' || type === 'INSUFFICIENT_SCOPES'

/** The `url` option of both plugins. */
export const githubUrl = webAddress
  .default('https://github.com')
  .describe("The site's address, for GitHub Enterprise")

/** GitHub's own sites have the API on a host of its own, and an Enterprise Server under `/api`. */
export function apiAddressOf(site: string): string {
  const { origin, hostname } = new URL(site)
  const isHosted = hostname === 'github.com' || hostname.endsWith('.ghe.com')
  return isHosted ? `https://api.${hostname}` : `${origin}/api`
}

function errorOf(fault: GithubFault): Error {
  const message = `GitHub answered: ${fault.message}`
  const error = isRefusal(fault) ? new PermanentError(message) : new Error(message)
  return Object.assign(error, { type: fault.type })
}

function retryFor({ headers }: ApiResponse, message: string): RetryLater {
  const seconds = Number(headers.get('retry-after'))
  const isSpent = headers.get('x-ratelimit-remaining') === '0'
  const reset = isSpent ? Number(headers.get('x-ratelimit-reset')) : 0
  if (reset && !seconds) return new RetryLater(message, { at: reset * 1000, pauseBin: true })
  return new RetryLater(message, { after: seconds * 1000 || SECONDARY_WAIT_MS, pauseBin: true })
}

/** Sends queries that name their one result `node`, and a list in it `list`. */
export class GithubClient {
  readonly #api: Api
  /** GitHub's own time, at its last reply. */
  lastReplyTime = Date.now()

  constructor({ url, token }: { url: string; token: string }, { http }: PluginContext) {
    // Without this, an old object's id would change when GitHub retires the old form.
    const headers = { 'x-github-next-global-id': '1' }
    this.#api = http({ baseUrl: apiAddressOf(url), auth: { token }, headers })
  }

  /** The node, or nothing if it is absent or hidden. Any other error throws, unless it is `tolerated`. */
  async find(query: string, variables: object, tolerated?: (fault: GithubFault) => boolean) {
    const response = await this.#send(query, variables)
    this.lastReplyTime = Date.parse(response.headers.get('date') ?? '') || Date.now()
    const { data, errors = [] } = response.json()
    const faults: GithubFault[] = errors
    const limit = faults.find(({ message }) => isLimit(message))
    if (limit) throw retryFor(response, `GitHub answered: ${limit.message}`)
    const isAbsence = ({ type, path }: GithubFault) => type === 'NOT_FOUND' && path?.length === 1
    const fault = faults.find((one) => !isAbsence(one) && !tolerated?.(one))
    if (fault) throw errorOf(fault)
    if (data?.node === undefined) throw new Error(`${response.url} answered with no data`)
    return (data.node ?? undefined) as ApiJson
  }

  /** The entries of each page of a list. If its node is absent, the error's `type` is `NOT_FOUND`. */
  async *pages(
    query: string,
    variables: object,
    tolerated?: (fault: GithubFault) => boolean,
  ): AsyncGenerator<ApiJson[]> {
    const cursors = new Set<string>()
    for (let next = variables; ; ) {
      const node = await this.find(query, next, tolerated)
      if (!node) {
        throw Object.assign(new Error('GitHub no longer has what was being listed'), {
          type: 'NOT_FOUND',
        })
      }
      const { nodes, pageInfo } = node.list
      if (!tolerated && nodes.includes(null)) throw new Error('GitHub left an entry out of a list')
      yield nodes.filter(Boolean)
      const { hasNextPage, endCursor: after } = pageInfo
      if (!hasNextPage) return
      if (!after || cursors.has(after)) throw new Error('GitHub gave no way to the rest of a list')
      cursors.add(after)
      next = { ...variables, after }
    }
  }

  async #send(query: string, variables: object): Promise<ApiResponse> {
    try {
      return await this.#api.request('graphql', { json: { query, variables } })
    } catch (error) {
      // A secondary limit may be a 403 or a 429 that names no time.
      const { response, message } = Object(error)
      throw response && isLimit(message) ? retryFor(response, message) : error
    }
  }
}
