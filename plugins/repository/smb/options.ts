import { secret, tuning, z } from 'trawld/sdk'
import { maxSizeOption, pathOptions } from 'trawld/sdk/content'
import { parseAddress } from './address.ts'

const sid = z.string().regex(/^S-1(-\d+)+$/, 'expected a SID, such as S-1-5-11')

export const config = z.object({
  url: z
    .string()
    .refine(parseAddress, 'expected smb://host/share or \\\\host\\share, and perhaps a folder')
    .describe(
      'The share or a folder in it: `smb://host/share/folder` or `\\\\host\\share\\folder`.',
    ),
  username: z
    .string()
    // Samba's programs would take what follows a % for the password.
    .regex(/^[^%\p{Cc}]+$/u, 'expected a name such as CORP\\trawld, with no %')
    .describe('The account that crawls, as `DOMAIN\\name` or `name@domain`.'),
  password: secret(z.string().regex(/^[^\0]+$/, 'expected a password')).describe('Its password.'),
  ...pathOptions,
  maxSize: maxSizeOption('files'),
  acl: z
    .boolean()
    .default(true)
    .describe("Gives each document its file's permissions. Without it, everyone finds everything."),
  rules: z
    .enum(['unix', 'windows'])
    .default('unix')
    .describe('How the server judges a reader. `unix` is the stricter; use `windows` for Windows.'),
  readers: z
    .array(sid)
    .min(1)
    .optional()
    .describe("The SIDs that may use the share. By default, those of the share's permissions."),
  localGroups: z
    .record(sid, z.array(sid))
    .optional()
    .describe("The members of the server's own groups, by SID. By default, as the server says."),
  encrypt: tuning(z.boolean().default(false)).describe(
    'Demands encryption. Traffic is always signed, and is encrypted if the server demands it.',
  ),
  connections: tuning(z.int().min(1).max(16).default(4)).describe(
    'The most connections from each runner.',
  ),
})

export type Options = z.output<typeof config>
