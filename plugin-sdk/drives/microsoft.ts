import { z } from 'zod'
import type { Api, ApiJson, Paging, RequestOptions } from '../api.ts'
import { auth } from '../auth.ts'
import type { PluginContext } from '../context.ts'
import { webAddress } from '../http/options.ts'

/** How to reach Microsoft Graph, to spread into a plugin's `config`. */
export const microsoftOptions = {
  tenant: z
    .string()
    .regex(/^\w[\w.-]*$/, "expected the tenant's id, or a domain such as acme.onmicrosoft.com")
    .describe("The tenant's id, or one of its domains."),
  auth: auth().describe(
    "The application's `clientId`, with a `clientSecret`, or a `privateKey` and `certificate`.",
  ),
  baseUrl: webAddress
    .default('https://graph.microsoft.com/v1.0')
    .describe("Graph's address. A national cloud has its own, and its own `auth.tokenUrl`."),
}

export type MicrosoftOptions = z.output<z.ZodObject<typeof microsoftOptions>>

/** The address of a SharePoint site. */
export const siteAddress = webAddress.refine(
  (address) => !/[?#]|\.aspx$|\/:\w:\//i.test(address),
  "expected the site's own address, such as https://acme.sharepoint.com/sites/hr, and not a page's",
)

/** A client for Graph, or for a site's own API, whose tokens are for that host alone. */
export function microsoftApi(
  { tenant, auth, baseUrl }: MicrosoftOptions,
  { http }: PluginContext,
  maxSize?: number,
): Api {
  const tokenUrl = `https://login.microsoftonline.com/${tenant}/oauth2/v2.0/token`
  const scope = `${new URL(baseUrl).origin}/.default`
  return http({ baseUrl, maxSize, auth: { tokenUrl, clientAuth: 'post', ...auth, scope } })
}

export const graphPaging = { next: '@odata.nextLink' }

/** Every entry of a collection. */
export async function graphList(
  api: Api,
  path: string,
  options?: RequestOptions & { paging?: Paging },
) {
  const entries: ApiJson[] = []
  for await (const page of api.pages(path, { paging: graphPaging, ...options })) {
    entries.push(...page.value)
  }
  return entries
}

/** SharePoint's login names, and what an `acl` calls them. */
const LOGINS: [login: RegExp, name: string][] = [
  [/^i:0#\.f\|membership\|(.+)$/, 'user:$1'],
  [/^c:0o\.c\|federateddirectoryclaimprovider\|(.+)_o$/, 'owners:$1'],
  [/^c:0o\.c\|federateddirectoryclaimprovider\|(.+)$/, 'group:$1'],
  [/^c:0t\.c\|tenant\|(.+)$/, 'group:$1'],
  [/^c:0-\.f\|rolemanager\|spo-grid-all-users\/.*$/, 'members'],
  [/^c:0\(\.s\|true$/, 'everyone'],
]

export function nameOfLogin(loginName: string | null | undefined): string | undefined {
  const login = loginName?.toLowerCase() ?? ''
  const rule = LOGINS.find(([pattern]) => pattern.test(login))
  return rule && login.replace(...rule)
}

/** A site's address with no slash at its end. */
export const siteBase = (address: string) => new URL(address).href.replace(/\/+$/, '')

/** Every site numbers its groups from 1, so the number alone would open other sites' files. */
export const siteGroupName = (site: string, id: string | number) =>
  `site-group:${siteBase(site).toLowerCase()}#${id}`
