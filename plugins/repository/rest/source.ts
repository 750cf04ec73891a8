import type { Api, Log } from 'trawld/sdk'
import type { EntryReader } from './entries.ts'
import type { Listing } from './listing.ts'
import type { Options } from './options.ts'

/** What seeding, processing and `check` all work with. */
export interface Source {
  api: Api
  options: Options
  listing: Listing
  reader: EntryReader
  log: Log
}
