import { type Change, type ChangeFailure, defineOutput, z } from 'trawld/sdk'
import { NodePool, nodePoolOptions } from 'trawld/sdk/http'
import { readLucene, searchFieldsOption, searchLucene } from 'trawld/sdk/lucene'
import { batchesOf, Sentinel } from 'trawld/sdk/output'
import { actionOf, bulkPath, sendBulk } from './bulk.ts'
import { listRecords } from './listing.ts'
import { SearchIndex } from './search-index.ts'
import { openForSearch } from './searching.ts'

const config = z.object({
  ...nodePoolOptions,
  index: z
    .string()
    .max(255)
    .regex(
      /^(?![-_+]|\.\.?$)[^\p{Lu}\p{Cc}\p{Cs}\s\\/*?"<>|,#:]+$/u,
      'expected a name in lower case, without spaces or any of \\/*?"<>|,#:',
    )
    .describe('The index, or an alias of one. It is created if it is absent.'),
  searchFields: searchFieldsOption,
})

export default defineOutput({
  name: 'opensearch',
  description: 'An index in OpenSearch or Elasticsearch',
  revision: 1,
  config,
  create(options, context) {
    const nodes = new NodePool(options, context)
    const index = new SearchIndex(nodes, options.index, context.log)
    const path = bulkPath(index.path, options.timeout)
    const sentinel = new Sentinel(context, [options.urls, options.index])

    async function write(changes: Change[], signal: AbortSignal) {
      const { takesSearchFields } = await index.prepareFor(changes, options.searchFields, signal)
      const actions = changes.map((change) => actionOf(change, takesSearchFields))
      const failures: ChangeFailure[] = []
      for (const batch of batchesOf(actions, options.maxRequestSize, ({ bytes }) => bytes)) {
        failures.push(...(await sendBulk(nodes, path, batch, signal)))
      }
      return { failures }
    }

    return {
      write: (changes, { signal }) => sentinel.around(changes, () => write(changes, signal)),
      async generation({ signal }) {
        const identity = await index.identity(signal)
        return sentinel.generation(identity, (key) => index.holds(key, signal))
      },
      list: (call) => listRecords(nodes, index, call),
      search: async (query, { signal }) =>
        searchLucene(await openForSearch(nodes, index, signal), query),
      read: async (document, { signal }) =>
        readLucene(await openForSearch(nodes, index, signal), document),
      check: ({ signal }) => index.check(signal),
    }
  },
})
