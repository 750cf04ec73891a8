import { duration, secret, tuning, z } from 'trawld/sdk'
import { htmlOptions } from 'trawld/sdk/content'
import { downloadOptions, secretQuery, webAddress, webHeaders } from 'trawld/sdk/http'

const keyedAddress = secretQuery(webAddress)
const patterns = z.array(z.string().min(1)).default([])

export const options = z.object({
  urls: z.array(keyedAddress).min(1).describe('The pages to start from: the seeds'),
  scope: z
    .enum(['directory', 'origin', 'any'])
    .default('directory')
    .describe(
      'How far links are followed: the `directory` of each seed, its whole `origin`, or `any` host',
    ),
  include: patterns.describe(
    'Only URLs that match one of these patterns are crawled. By default, all',
  ),
  exclude: patterns.describe('URLs that match one of these patterns are never requested'),
  ignoreParameters: z
    .array(z.string().min(1))
    .default([])
    .describe('Query parameters to drop from URLs, beside the usual tracking and session ones'),
  sitemaps: z
    .array(keyedAddress)
    .default([])
    .describe('Sitemaps to read, beside those in robots.txt'),
  discoverSitemaps: z.boolean().default(true).describe('Read the sitemaps that robots.txt names'),
  trustLastmod: z
    .boolean()
    .default(false)
    .describe("Make no request for a page while its sitemap's `lastmod` stays the same"),
  obeyRobots: z
    .boolean()
    .default(true)
    .describe('Obey robots.txt, `noindex` and `nofollow`. Turn it off only for a site of your own'),
  render: z
    .enum(['auto', 'always', 'never'])
    .default('auto')
    .describe(
      "Run pages' scripts in a browser: `auto` for a page that is only a shell, `always` or `never`",
    ),
  renderOrigins: z
    .array(webAddress)
    .default([])
    .describe("Other origins that a rendered page may load scripts and data from, such as a CDN's"),
  renderTimeout: tuning(duration().prefault('30s')).describe('The limit for rendering one page'),
  ...htmlOptions,
  keepBody: z
    .boolean()
    .default(false)
    .describe("Pass each page's HTML on as `body`, beside its text"),
  basic: z
    .object({
      username: z.string().describe('The user name'),
      password: secret(z.string()).describe('The password'),
    })
    .optional()
    .describe('Sign in by HTTP basic authentication'),
  bearer: secret(webHeaders.valueType.optional()).describe('Sign in with this bearer token'),
  headers: secret(webHeaders.optional()).describe('Headers to send'),
  cookies: secret(webHeaders.optional()).describe('Cookies to send'),
  form: z
    .object({
      url: keyedAddress.describe('The page with the sign-in form'),
      username: z.string().optional().describe('Goes in the text field before the password'),
      password: secret(z.string()).describe('Goes in the password field'),
      fields: secret(z.record(z.string(), z.string()).optional()).describe('Other fields, by name'),
    })
    .optional()
    .describe('Sign in through a form, and again whenever the session lapses'),
  credentialOrigins: tuning(z.array(webAddress).optional()).describe(
    "The origins that get the credentials and headers. By default, the first URL's",
  ),
  ...downloadOptions,
})

export type Options = z.output<typeof options>
