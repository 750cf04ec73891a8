// Searching a server that is built on Lucene, as OpenSearch and Solr are.
export type * from './lucene-index.ts'
export * from './search.ts'
export { searchFieldsOf, searchFieldsOption } from './search-fields.ts'
export { OPEN_TAG } from './tags.ts'
