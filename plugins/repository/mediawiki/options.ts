import { auth, duration, tuning, z } from 'trawld/sdk'
import { maxSizeOption } from 'trawld/sdk/content'
import { withoutCredentials } from 'trawld/sdk/http'

export const options = z.object({
  url: withoutCredentials(z.url({ protocol: /^https?$/ }))
    .refine((url) => /^[^?#]*\/api\.php$/.test(url), 'expected an address that ends in /api.php')
    .describe("The address of the wiki's `api.php`."),
  auth: auth()
    .optional()
    .describe('The `username` and `password` of a bot or an account, or OAuth.'),
  namespaces: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe("Such as `Main`, `Talk` or `File`. By default, the wiki's content namespaces."),
  readers: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe('The users and groups who may find the pages. By default, everyone.'),
  maxSize: maxSizeOption('files'),
  listEvery: tuning(duration().prefault('1d')).describe(
    'How often a run lists every page, and not just the changes.',
  ),
})

export type Options = z.output<typeof options>
