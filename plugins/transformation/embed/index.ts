import { defineTransformation } from 'trawld/sdk'
import { HttpClient } from 'trawld/sdk/http'
import { Batcher } from './batcher.ts'
import { VectorCache } from './cache.ts'
import { PROBE, requestVectors } from './endpoint.ts'
import { options } from './options.ts'

export default defineTransformation({
  name: 'embed',
  description: 'Adds a vector from an OpenAI-compatible embeddings endpoint',
  revision: 1,
  config: options,
  create(config, { dataDir, network }) {
    const client = new HttpClient({ network, timeout: config.timeout })
    const cache = new VectorCache(dataDir, config)
    const batcher = new Batcher(config, async (texts, signal) => {
      const vectors = await requestVectors(client, config, texts, signal)
      await cache.store(texts, vectors, signal)
      return vectors
    })

    return {
      async transform(document, { signal }) {
        const { text } = document
        if (!text?.trim()) return document
        const vector = (await cache.find(text, signal)) ?? (await batcher.embed(text, signal))
        return { ...document, vector }
      },
      check: ({ signal }) => requestVectors(client, config, [PROBE], signal),
      async close() {
        batcher.close()
        cache.close()
        await client.close()
      },
    }
  },
})
