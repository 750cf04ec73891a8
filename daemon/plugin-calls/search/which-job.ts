import type { ErrorType } from '../../errors.ts'
import type { IndexedDocument } from './document.ts'

/** When several jobs are asked, these only mean that the document is another's. */
const NOT_IN_THIS_JOB: ErrorType[] = ['not_searchable', 'no_such_job']

export const withoutFragment = (address: string) => address.replace(/#.*/s, '')

/** Asks several jobs for a document, and resolves to those that are found. */
export async function documentsAmong<Place>(
  places: Place[],
  read: (place: Place) => Promise<IndexedDocument>,
): Promise<IndexedDocument[]> {
  const asked = places.map((place) =>
    read(place).catch((error) => {
      if (error.type === 'no_such_document') return []
      if (places.length > 1 && NOT_IN_THIS_JOB.includes(error.type)) return []
      throw error
    }),
  )
  return (await Promise.all(asked)).flat()
}
