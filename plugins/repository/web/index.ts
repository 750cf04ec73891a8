import { defineRepository } from 'trawld/sdk'
import { options } from './options.ts'

export default defineRepository({
  name: 'web',
  description: 'Crawls web sites, following links and sitemaps',
  revision: 2,
  config: options,
  weakLinks: true,
  concurrency: 512,
  // Ends an endless calendar, which nothing in a URL tells from a long book.
  maxHops: 1000,
  throttles: [{ bin: '*', concurrency: 4 }],
  async create(config, context) {
    const { createCrawler } = await import('./crawler.ts')
    return createCrawler(config, context)
  },
})
