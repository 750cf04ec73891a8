import { defineRepository } from 'trawld/sdk'
import { responseLimit } from 'trawld/sdk/content'
import { createDriveRepository, microsoftApi } from 'trawld/sdk/drives'
import { check, findDrives } from './discovery.ts'
import { options } from './options.ts'

export default defineRepository({
  name: 'sharepoint',
  description: "The files in SharePoint Online's libraries and in OneDrive, with their permissions",
  revision: 1,
  config: options,
  concurrency: 8,
  reportsDeletions: true,
  create(config, context) {
    const graph = microsoftApi(config, context, responseLimit(config.maxSize))
    const find = (heartbeat: () => void) => findDrives(graph, config, heartbeat)
    return { ...createDriveRepository(find, config, context), check: () => check(graph, config) }
  },
})
