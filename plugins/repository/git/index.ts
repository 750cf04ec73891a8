import { byteSize, defineRepository, localPath, secret, tuning, z } from 'trawld/sdk'
import { pathOptions } from 'trawld/sdk/content'
import { secretParameters, withoutCredentials } from 'trawld/sdk/http'
import { createGit } from './repository.ts'

/** A password, or over HTTP a token in the place of the user. */
const credentialsInUrl = /^https?:\/\/[^/]*@|^\w+:\/\/[^/:@]*:[^/]*@/i

const oneLine = z.string().regex(/^[^\0\r\n]+$/, 'expected one line of text')

const config = z
  .object({
    url: oneLine
      .refine(
        (url) => !credentialsInUrl.test(url) && secretParameters(url).length === 0,
        'give credentials as `username` and `password`',
      )
      .refine((url) => url.includes(':'), 'give a local repository as `path`')
      .optional()
      .describe(
        'A remote repository: `https:`, `http:`, `ssh:`, `git:`, `file:` or `user@host:path`. Give this or `path`.',
      ),
    path: localPath()
      .optional()
      .describe('A local repository, bare or not. Only committed files are read.'),
    branch: z
      .string()
      .regex(/^(?!.*(\.\.|@\{))[^\s~^:?*[\\]+$/, 'expected the name of a branch')
      .optional()
      .describe("The branch to read. By default, the repository's `HEAD`."),
    username: tuning(oneLine.default('git')).describe('The user for HTTP(S).'),
    password: secret(oneLine.optional()).describe(
      'The password or access token for HTTP(S). One inside `url` is refused.',
    ),
    ...pathOptions,
    maxSize: byteSize().prefault('50MB').describe('Larger files are skipped.'),
    baseUrl: withoutCredentials(z.url())
      .optional()
      .describe("Joined with a file's path to give its `url`."),
  })
  .refine(({ url, path }) => !url !== !path, 'give either `url` or `path`')

export default defineRepository({
  name: 'git',
  description: 'The files on a branch of a local or remote git repository',
  revision: 2,
  config,
  reportsDeletions: true,
  create: createGit,
})
