import { localPath, secret, tuning, z } from 'trawld/sdk'
import { maxSizeOption, pathOptions } from 'trawld/sdk/content'
import { withoutCredentials } from 'trawld/sdk/http'

const name = z
  .string()
  .regex(/^[a-z][a-z\d_]*$/, "expected a name as in rclone's file, such as key_file")
const SECRET_NAME =
  /^(pass|password2?|key|token|sas_url|key_pem)$|_(pass|password|token)$|secret(_access_key)?$|_credentials$/

export const options = z
  .object({
    remote: z
      .string()
      .regex(
        /^[\p{L}\p{N}_.][\p{L}\p{N}_.+@ -]*$/u,
        "expected a remote's name alone, with no colon",
      )
      .optional()
      .describe("A remote in rclone's configuration. Give this or `type`."),
    path: z
      .string()
      .regex(/^\P{Cc}*$/u, 'expected one line of text')
      .default('')
      .describe("The folder, or a bucket and a folder in it. By default, the remote's top."),
    configFile: tuning(localPath().optional()).describe(
      "The file that has `remote`. By default, rclone's own.",
    ),
    type: z
      .string()
      .regex(/^[a-z\d ]+$/, 'expected a type such as sftp')
      .optional()
      .describe('The type of a remote that is defined here, such as `sftp`.'),
    settings: z
      .record(name, z.union([z.string(), z.number(), z.boolean()]))
      .refine(
        (settings) => !Object.keys(settings).some((key) => SECRET_NAME.test(key)),
        'give passwords, keys and tokens in `secrets`',
      )
      .optional()
      .describe("Its settings, named as in rclone's configuration."),
    secrets: secret(z.record(name, z.string()).optional()).describe(
      'Its passwords and keys, as they are and not obscured.',
    ),
    ...pathOptions,
    maxSize: maxSizeOption('files'),
    baseUrl: withoutCredentials(z.url())
      .optional()
      .describe("Joined with a file's path to give its `url`."),
    readers: z
      .array(z.string().min(1))
      .min(1)
      .optional()
      .describe('The users and groups who may find the files. By default, everyone.'),
    program: tuning(z.string().min(1).default('rclone')).describe('The name or path of rclone.'),
  })
  .refine(({ remote, type }) => !remote !== !type, 'give either `remote` or `type`')
  .refine(({ type, settings, secrets }) => type || !(settings || secrets), {
    message: '`settings` and `secrets` go with `type`',
  })
  .refine(({ remote, configFile }) => remote || !configFile, '`configFile` goes with `remote`')

export type Options = z.output<typeof options>
