import { defineRepository, localPath, z } from 'trawld/sdk'
import { maxSizeOption, pathOptions } from 'trawld/sdk/content'
import { createFilesystem } from './repository.ts'

const config = z.object({
  path: localPath().describe('The folder to crawl.'),
  ...pathOptions,
  maxSize: maxSizeOption('files'),
  acl: z
    .boolean()
    .default(false)
    .describe('Maps the POSIX permissions and ACLs of each file and its ancestors to `acl`.'),
})

export default defineRepository({
  name: 'filesystem',
  description: 'The files in a folder and its subfolders',
  revision: 2,
  config,
  create: createFilesystem,
})
