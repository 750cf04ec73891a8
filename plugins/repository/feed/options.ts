import { secret, z } from 'trawld/sdk'
import { htmlOptions } from 'trawld/sdk/content'
import { downloadOptions, secretQuery, webAddress, webHeaders } from 'trawld/sdk/http'

/** Each page carries a hash of those before it, and this many still fit in an item's data. */
const MAX_PAGES = 2000

export const options = z.object({
  urls: z.array(secretQuery(webAddress)).min(1).describe('The RSS, Atom or JSON feeds'),
  content: z
    .enum(['entry', 'page'])
    .default('entry')
    .describe(
      "Where a document's text comes from: the `entry` itself, or the `page` that it links to",
    ),
  maxPages: z
    .int()
    .min(1)
    .max(MAX_PAGES)
    .default(100)
    .describe('How many pages of a paged or archived feed are read'),
  ...htmlOptions,
  headers: secret(webHeaders.optional()).describe(
    "Headers to send, to the first feed's origin only",
  ),
  ...downloadOptions,
})

export type Options = z.output<typeof options>
