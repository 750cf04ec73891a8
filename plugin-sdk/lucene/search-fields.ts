import { hash } from 'node:crypto'
import { z } from 'zod'
import type { ChangeTarget } from '../document.ts'
import { tuning } from '../options.ts'
import type { StoredRecord } from '../searching.ts'
import { tagsOf } from './tags.ts'
import { termsOf } from './terms.ts'

/** The option `searchFields`, for an output's `config`. */
export const searchFieldsOption = tuning(
  z.boolean().default(true).describe("Adds the fields that trawld's own search works best with."),
)

/** A number for all the records of one document, by which a server counts documents cheaply. */
export function documentNumber({ job, id }: Pick<ChangeTarget, 'job' | 'id'>): number {
  return Number.parseInt(hash('sha256', JSON.stringify([job, id])).slice(0, 13), 16)
}

/**
 * What is indexed beside a record, so that it can be searched. It is worked out here and not by the
 * server's analysers, so every server knows the same words, and an existing index can take it.
 */
export function searchFieldsOf(record: StoredRecord) {
  return { terms: termsOf(record), tags: tagsOf(record), document: documentNumber(record) }
}
