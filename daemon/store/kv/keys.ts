import type { Index } from '../indexes.ts'
import type { Table } from '../store.ts'
import { storedNames } from '../upgrade.ts'

// Job names hold no slash, so one job's keys never fall in another's range.
export const keys = {
  format: 'format',
  /** Never set. Deleting it is a write that changes nothing. */
  probe: 'probe',
  states: 'state/',
  job: (job: string) => `job/${job}/`,
  items: (job: string) => `job/${job}/item/`,
  links: (job: string) => `job/${job}/links/`,
  partitions: (job: string) => `job/${job}/line/`,
  readyPages: (job: string) => `job/${job}/ready/`,
  texts: (job: string) => `job/${job}/text/`,
  index: (job: string, index: Index) => `job/${job}/index/${storedNames[index] ?? index}/`,
  table: (table: Table) => `table/${storedNames[table] ?? table}/`,
}
