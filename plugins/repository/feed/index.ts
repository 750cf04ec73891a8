import { defineRepository } from 'trawld/sdk'
import { options } from './options.ts'

export default defineRepository({
  name: 'feed',
  description: 'Collects the entries of RSS, Atom and JSON feeds',
  revision: 2,
  config: options,
  concurrency: 64,
  throttles: [{ bin: '*', concurrency: 4 }],
  async create(config, context) {
    const { FeedReader } = await import('./reader.ts')
    return new FeedReader(config, context)
  },
})
