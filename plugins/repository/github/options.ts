import { bearerToken, secret, z } from 'trawld/sdk'
import { maxSizeOption } from 'trawld/sdk/content'
import { githubUrl } from 'trawld/sdk/github'

const taken = (what: string) => z.boolean().default(true).describe(`Takes ${what}`)

export const options = z.object({
  repositories: z
    .array(z.string().regex(/^[\w-]+(\/[\w.-]+)?$/, 'expected `owner/name`, or `owner`'))
    .min(1)
    .describe('Each is `owner/name`, or an `owner` for all of its repositories'),
  token: bearerToken().describe('A personal access token'),
  url: githubUrl,
  issues: taken('issues'),
  pullRequests: taken('pull requests, with their reviews'),
  discussions: taken('discussions'),
  attachments: z
    .enum(['none', 'public', 'all'])
    .default('public')
    .describe('Which attached files to take. `public` asks for them without the token'),
  maxSize: maxSizeOption('files'),
  public: z
    .boolean()
    .optional()
    .describe('Lets everyone find what is in public repositories. By default, on github.com only'),
  hookSecret: secret(z.string().min(1))
    .optional()
    .describe('What a webhook signs its requests with'),
})

export type Options = z.output<typeof options>
