import { auth, duration, secret, tuning, z } from 'trawld/sdk'
import { maxSizeOption, pathOptions } from 'trawld/sdk/content'

const oneLine = z.string().regex(/^\P{Cc}+$/u, 'expected one line of text')

export const options = z
  .object({
    host: z
      .string()
      .regex(
        /^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i,
        'expected a name such as imap.example.org',
      )
      .describe('The IMAP server.'),
    user: oneLine.describe('The account.'),
    password: secret(oneLine.optional()).describe('Its password. Give this or `auth`.'),
    auth: auth().optional().describe('An OAuth client, or a `token`.'),
    port: tuning(z.int().min(1).max(65_535).optional()).describe(
      'Its port. By default, 993 with `tls: implicit`, otherwise 143.',
    ),
    tls: tuning(z.enum(['implicit', 'starttls', 'none']).optional()).describe(
      '`implicit` (TLS from the first byte), `starttls` or `none`. By default, `starttls` on port 143, otherwise `implicit`.',
    ),
    include: pathOptions.include.describe(
      'Globs of the folders to take. By default, all but junk, trash and drafts.',
    ),
    exclude: pathOptions.exclude.describe(
      'Globs of the folders to leave out. It wins over `include`.',
    ),
    acl: z.boolean().default(true).describe('Lets only `readers` find the messages.'),
    readers: z
      .array(z.string().min(1))
      .min(1)
      .optional()
      .describe('The users and groups who may find them. By default, `user`.'),
    maxSize: maxSizeOption('messages'),
    pollInterval: tuning(duration().prefault('1m'))
      .refine((ms) => ms >= 100 && ms <= 86_400_000, 'expected from 100ms to 1d')
      .describe('How often `watch` looks at the folders other than the inbox.'),
  })
  .refine(({ password, auth }) => !password !== !auth, 'give either `password` or `auth`')
  .refine(({ acl, readers }) => acl || !readers, '`readers` has no effect with `acl: false`')
  .refine(
    ({ auth }) => !auth || auth.token || URL.canParse(auth.tokenUrl ?? ''),
    '`auth` needs a `token`, or a `clientId` and a whole `tokenUrl`',
  )

export type Options = z.output<typeof options>
