import { type Change, defineOutput, tuning, z } from 'trawld/sdk'
import { NodePool, nodePoolOptions } from 'trawld/sdk/http'
import { readLucene, searchFieldsOption, searchLucene } from 'trawld/sdk/lucene'
import { batchesOf } from 'trawld/sdk/output'
import { Collection } from './collection.ts'
import { commandOf, TERMS } from './commands.ts'
import { listRecords } from './listing.ts'
import { WriteCount } from './marker.ts'
import { openForSearch } from './searching.ts'

const config = z.object({
  ...nodePoolOptions,
  collection: z
    .string()
    .regex(/^\w[\w.-]*$/, 'expected letters, digits, _, . and -')
    .describe('The collection or core. It is created if it is absent.'),
  hardCommit: tuning(
    z.boolean().default(true).describe('Has Solr put each write on disk before it answers.'),
  ),
  searchFields: searchFieldsOption,
})

export default defineOutput({
  name: 'solr',
  description: 'A collection or core in Apache Solr',
  revision: 1,
  config,
  create(options, context) {
    // People give the address with or without it.
    const urls = options.urls.map((url) => url.replace(/(\/solr)?\/*$/, '/solr'))
    const nodes = new NodePool({ ...options, urls }, context)
    const writes = new WriteCount(context, options.collection)
    const collection = new Collection(nodes, options.collection, options.hardCommit, writes)
    const sizeOf = (command: string) => Buffer.byteLength(command) + 2
    let takesSearchFields = options.searchFields

    function write(changes: Change[], signal: AbortSignal) {
      const commands = changes.map((change) => commandOf(change, takesSearchFields))
      return collection.write([...batchesOf(commands, options.maxRequestSize, sizeOf)], signal)
    }

    return {
      async write(changes, { signal }) {
        await collection.addVectorFields(changes, signal)
        try {
          await write(changes, signal)
        } catch (error) {
          // A user who may only write cannot read the schema, so only a refusal shows this.
          if (!String(error).includes(`unknown field '${TERMS}'`)) throw error
          context.log.warn('the schema has no dynamic field `*_ws`, so searches will find less')
          takesSearchFields = false
          await write(changes, signal)
        }
      },
      generation: ({ signal }) => collection.generation(signal),
      list: (call) => listRecords(nodes, options.collection, call),
      search: async (query, { signal }) =>
        searchLucene(await openForSearch(nodes, options.collection, signal), query),
      read: async (document, { signal }) =>
        readLucene(await openForSearch(nodes, options.collection, signal), document),
      check: ({ signal }) => collection.check(signal),
    }
  },
})
