import { z } from 'zod'
import type { Api, ApiJson } from '../api.ts'
import { auth } from '../auth.ts'
import { responseLimit } from '../content/sizes.ts'
import type { PluginContext } from '../context.ts'
import { PermanentError, StopRun } from '../errors.ts'
import { webAddress, withoutCredentials } from '../http/options.ts'
import { tuning } from '../options.ts'

const CLOUD_HOST = /\.(atlassian\.net|jira\.com)$/

/** The options that say where a site is, and how to sign in. */
export const siteOptions = z.object({
  baseUrl: withoutCredentials(webAddress).describe("The site's address, as a browser shows it"),
  auth: auth()
    .optional()
    .describe('A `username` with an API token as its `password`, a `token`, or an OAuth client'),
  deployment: z
    .enum(['cloud', 'datacenter'])
    .optional()
    .describe('Which API the site has. By default, `cloud` at atlassian.net and jira.com'),
  apiUrl: tuning(withoutCredentials(webAddress))
    .optional()
    .describe("Atlassian's gateway, for OAuth and for tokens with scopes. By default, `baseUrl`"),
})

export type SiteOptions = z.infer<typeof siteOptions> & { maxSize?: number }

/** The name of everyone who may use the product. Access for anonymous visitors is given to it too. */
export const SIGNED_IN = 'signed-in'

/** One Confluence or Jira, in the cloud or in a data center. */
export class Site {
  readonly isCloud: boolean
  readonly api: Api
  /** What readers' links start with. It has no slash at its end. */
  readonly webUrl: string
  /** The path of the REST API: Confluence's first version, or Jira's current one. */
  readonly rest: string
  readonly #apiRoot: string
  readonly #signsIn: boolean

  constructor(
    private readonly product: 'Confluence' | 'Jira',
    { baseUrl, apiUrl = baseUrl, auth, deployment, maxSize = 0 }: SiteOptions,
    { http }: PluginContext,
  ) {
    this.isCloud = deployment ? deployment === 'cloud' : CLOUD_HOST.test(new URL(baseUrl).hostname)
    // In the cloud, Confluence is below `/wiki`, which an address may or may not end with.
    const ending = this.isCloud ? /(\/wiki)?\/*$/ : /\/*$/
    const rootOf = (url: string) => url.replace(ending, '')
    const wiki = this.isCloud && product === 'Confluence' ? '/wiki' : ''
    this.webUrl = rootOf(baseUrl) + wiki
    this.#apiRoot = rootOf(apiUrl)
    this.api = http({ baseUrl: this.#apiRoot + wiki, auth, maxSize: responseLimit(maxSize) })
    this.rest = product === 'Jira' ? `rest/api/${this.isCloud ? 3 : 2}` : 'rest/api'
    this.#signsIn = auth !== undefined
  }

  /**
   * Resolves to the account that the credentials are for, if there are any. Both products may treat
   * an expired token as an anonymous visitor, who gets empty listings and 404s in place of a 401.
   */
  async confirmSignIn(): Promise<ApiJson | undefined> {
    if (!this.#signsIn) return undefined
    const path = this.product === 'Jira' ? 'myself' : 'user/current'
    const account = await this.api.get(`${this.rest}/${path}`).catch((error) => {
      if (error.code !== 403 && error.code !== 404) throw error
      const remedy = `check \`baseUrl\` and \`deployment\`, and that the account may use ${this.product}`
      throw new PermanentError(`${remedy}: ${error.message}`)
    })
    if (this.userName(account).length > 0) return account
    throw new StopRun(`${this.product} took the credentials for an anonymous visitor's`)
  }

  /** How an `acl` names this user. The list is empty if the reply does not say who that is. */
  userName(user: ApiJson): string[] {
    const id = this.isCloud ? user?.accountId : (user?.userKey ?? user?.name?.toLowerCase())
    return id ? [`user:${id}`] : []
  }

  /** The same for a group. Data Center has no ids for them, and ignores the case of their names. */
  groupName(group: ApiJson): string[] {
    const id = this.isCloud ? (group?.groupId ?? group?.id) : group?.name?.toLowerCase()
    return id ? [`group:${id}`] : []
  }

  /** The cloud's id for a user who is given by that id or by an e-mail address. */
  async accountIdOf(user: string): Promise<string | undefined> {
    if (!user.includes('@')) return user
    // Only Jira's API looks up addresses. It also matches their beginnings, and people's names.
    const search = `${this.#apiRoot}/rest/api/3/user/search`
    const found: ApiJson[] | undefined = await this.api.find(search, { query: { query: user } })
    if (!found) throw new PermanentError('this site cannot look up addresses; give an account id')
    const matches = found.filter(
      ({ emailAddress, accountType }) =>
        accountType === 'atlassian' && emailAddress?.toLowerCase() === user.toLowerCase(),
    )
    return matches.length === 1 ? matches[0].accountId : undefined
  }
}
