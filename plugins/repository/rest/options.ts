import { auth, secret, tuning, z } from 'trawld/sdk'
import { downloadOptions, webAddress, webHeaders, withoutCredentials } from 'trawld/sdk/http'
import { Path } from './path.ts'
import { Template } from './template.ts'

const name = z.string().trim().min(1)

function parsedBy(Parser: typeof Path | typeof Template) {
  return name.superRefine((source, context) => {
    try {
      new Parser('', source)
    } catch (error) {
      context.addIssue(`not a JMESPath expression: ${Object(error).message}`)
    }
  })
}

const path = parsedBy(Path)
const template = parsedBy(Template)
const scalar = z.union([z.string(), z.number(), z.boolean()])
const query = z.record(z.string(), z.union([scalar, z.array(scalar)]))
const headerName = name.regex(/^[\w-]+$/, 'not a valid name')

const paging = z
  .object({
    next: path.optional().describe("The path to the next page's address."),
    cursor: path.optional().describe("The path to the next page's token."),
    param: name.optional().describe('The parameter that takes that token.'),
    offset: name.optional().describe('The parameter that takes the number of entries so far.'),
    page: name.optional().describe("The parameter that takes the page's number."),
    total: path.optional().describe('The path to the number of entries, for `offset` or `page`.'),
  })
  .refine(
    ({ next, cursor, offset, page }) => [next, cursor, offset, page].filter(Boolean).length === 1,
    'give just one of `next`, `cursor`, `offset` and `page`',
  )
  .refine(({ cursor, param }) => !cursor === !param, '`cursor` and `param` go together')
  .refine(({ total, offset, page }) => !total || offset || page, '`total` needs `offset` or `page`')

const list = z.object({
  path: name.describe('The request that lists every item, relative to `url`.'),
  query: query.optional().describe('Its parameters.'),
  body: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('JSON to send, which makes it a POST.'),
  items: path.default('@').describe("The path to a page's entries. By default, the page itself."),
  id: template.default('id').describe("An entry's id."),
  version: template
    .optional()
    .describe('What changes whenever the item does. It saves the requests for unchanged items.'),
})

const item = z.object({
  path: template.describe("The request, filled from the item's entry, as in `issues/{{id}}.json`."),
  root: path
    .default('@')
    .describe('The path to the item in the reply. By default, the reply itself.'),
})

const document = z.object({
  title: template.optional().describe('The title.'),
  text: z.array(template).min(1).describe('The text. Several values are joined as paragraphs.'),
  format: z.enum(['plain', 'markdown', 'html']).default('plain').describe('What the text is.'),
  url: template.optional().describe('Where a reader finds the original.'),
  modified: template
    .optional()
    .describe('A date, in UTC if it has no zone, or seconds or milliseconds since 1970.'),
  fields: z.record(z.string(), template).optional().describe('Other values to keep, by name.'),
  allow: z.array(template).min(1).optional().describe('The readers who may see it.'),
  deny: z.array(template).min(1).optional().describe('The readers who may not.'),
  public: path.optional().describe('A condition. Where it is `true`, `allow` does not apply.'),
})

const attachments = z.object({
  path: template.optional().describe('A request that lists them, if the item itself does not.'),
  items: path.default('@').describe('The path to their list. By default, the reply to `path`.'),
  id: template.default('id').describe("An attachment's id within its item."),
  download: template.describe("The file's address."),
  title: template.optional().describe("The file's name."),
  url: template
    .optional()
    .describe('Where a reader finds it. By default, `download` less any secret.'),
  version: template
    .optional()
    .describe('What changes whenever the file does. By default, it is fetched when its item is.'),
})

const changes = z.object({
  cursor: path.describe('The path to the cursor in a page.'),
  param: name
    .optional()
    .describe('The parameter that takes the cursor. Without it, the cursor is an address.'),
  path: name.optional().describe('The request that lists changes. By default, that of `list`.'),
  start: name.optional().describe('A request for the first cursor, if `list` gives none.'),
  items: path.optional().describe("The path to a page's entries. By default, as in `list`."),
  deleted: path.optional().describe('A condition that holds for the entry of a deleted item.'),
  deletedIds: path.optional().describe("The path to a page's list of deleted ids."),
  expired: z.array(z.int()).default([410]).describe('The statuses that refuse an old cursor.'),
})

const webhook = z.object({
  secret: secret(name).describe('What the sender signs with, or sends.'),
  signature: headerName.optional().describe("The header that has the body's HMAC-SHA256."),
  header: headerName
    .optional()
    .describe('The header that has the secret itself. With neither, it is sent as `?token=`.'),
})

export const options = z
  .object({
    url: withoutCredentials(webAddress).describe("The API's address. Credentials go to it alone."),
    auth: auth().optional(),
    headers: secret(webHeaders.optional()).describe('Headers to send to the API.'),
    list: list.describe('How to list the items.'),
    paging: paging.optional().describe('How to get the next page. By default, the `Link` header.'),
    item: item.optional().describe('A request for each item, if the listing lacks its content.'),
    document: document.describe('How to make a document of an item.'),
    attachments: attachments
      .refine(({ path, items }) => path || items !== '@', 'give `items` or `path`')
      .optional()
      .describe("An item's files, which get its permissions."),
    changes: changes
      .refine(({ deleted, deletedIds }) => deleted || deletedIds, 'give `deleted` or `deletedIds`')
      .refine(({ path, param }) => !path || param, '`path` needs `param`')
      .optional()
      .describe('How to list only what has changed or been deleted.'),
    webhook: tuning(
      webhook
        .refine(({ signature, header }) => !(signature && header), 'give `signature` or `header`')
        .optional(),
    ).describe('Lets the source start a run.'),
    timeout: downloadOptions.timeout,
    maxSize: downloadOptions.maxSize,
  })
  .refine(({ document }) => !document.public || document.allow, {
    path: ['document', 'public'],
    error: '`public` needs `allow`',
  })
  // A page that the filter emptied would be taken for the last.
  .refine(
    ({ paging, list, changes }) =>
      !(paging?.offset || paging?.page) || !`${list.items} ${changes?.items}`.includes('[?'),
    {
      path: ['paging'],
      error:
        '`offset` and `page` count entries, so `items` cannot filter them; use a `filter` step',
    },
  )

export type Options = z.output<typeof options>
