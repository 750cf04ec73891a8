import { secret, z } from 'trawld/sdk'
import { htmlOptions } from 'trawld/sdk/content'
import { downloadOptions, secretQuery, webAddress, webHeaders } from 'trawld/sdk/http'

export const options = z.object({
  urls: z.array(secretQuery(webAddress)).min(1).describe('The RSS, Atom or JSON feeds'),
  content: z
    .enum(['entry', 'page'])
    .default('entry')
    .describe(
      "Where a document's text comes from: the `entry` itself, or the `page` that it links to",
    ),
  ...htmlOptions,
  headers: secret(webHeaders.optional()).describe(
    "Headers to send, to the first feed's origin only",
  ),
  ...downloadOptions,
})

export type Options = z.output<typeof options>
