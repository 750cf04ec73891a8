import { createDispatcher, defineTransformation } from 'trawld/sdk'
import { Batcher } from './batcher.ts'
import { VectorCache } from './cache.ts'
import { PROBE, requestVectors } from './endpoint.ts'
import { options } from './options.ts'

export default defineTransformation({
  name: 'embed',
  description: 'Adds a vector from an OpenAI-compatible embeddings endpoint',
  revision: 1,
  config: options,
  async create(config, { dataDir, network }) {
    // `timeout` covers the whole request.
    const dispatcher = await createDispatcher(network, { headersTimeout: 0, bodyTimeout: 0 })
    const cache = new VectorCache(dataDir, config)
    const batcher = new Batcher(config, async (texts, signal) => {
      const vectors = await requestVectors(dispatcher, config, texts, signal)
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
      check: ({ signal }) => requestVectors(dispatcher, config, [PROBE], signal),
      async close() {
        batcher.close()
        cache.close()
        await dispatcher.destroy()
      },
    }
  },
})
