import { bearerToken, secret, tuning, z } from 'trawld/sdk'
import { maxSizeOption } from 'trawld/sdk/content'
import { webAddress } from 'trawld/sdk/http'

export const options = z
  .object({
    token: bearerToken().describe("The integration's token"),
    readers: z
      .array(z.string().min(1))
      .default([])
      .describe('The names of those who may find these pages, such as `notion:member`'),
    public: z.boolean().default(false).describe('Lets everyone find them, in place of `readers`'),
    comments: z
      .enum(['none', 'page', 'all'])
      .default('page')
      .describe('Which open comments to take. `all` adds inline ones, at one request a block'),
    attachments: z.boolean().default(true).describe('Takes the files that were uploaded to Notion'),
    maxSize: maxSizeOption('files'),
    hookSecret: secret(z.string().min(1)).optional().describe("A webhook's verification token"),
    url: tuning(webAddress).default('https://api.notion.com').describe("The API's address"),
  })
  .refine((given) => !(given.public && given.readers.length > 0), {
    error: 'give either `public` or `readers`',
    path: ['public'],
  })

export type Options = z.output<typeof options>
