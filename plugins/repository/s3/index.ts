import { defineRepository } from 'trawld/sdk'
import { LARGE_OBJECTS, options } from './options.ts'

export default defineRepository({
  name: 's3',
  description: 'The objects in a bucket of Amazon S3 or a compatible store',
  revision: 2,
  config: options,
  concurrency: 32,
  throttles: [{ bin: LARGE_OBJECTS, concurrency: 4 }],
  create: async (config, context) => (await import('./repository.ts')).createS3(config, context),
})
