import type { Bindings } from './bindings.ts'
import type { Bookmark } from './model.ts'

const MAX_BOOKMARKS = 20_000
const MAX_LEVEL = 6

export function readOutline(pdf: Bindings, document: number): Bookmark[] {
  const { api } = pdf
  const bookmarks: Bookmark[] = []
  // A damaged outline can lead back to itself.
  const seen = new Set<number>()

  function visit(parent: number, level: number): void {
    let entry = api.FPDFBookmark_GetFirstChild(document, parent)
    while (entry && !seen.has(entry) && seen.size < MAX_BOOKMARKS) {
      seen.add(entry)
      const title = pdf.string((...into) => api.FPDFBookmark_GetTitle(entry, ...into))
      const target = api.FPDFBookmark_GetDest(document, entry)
      const page = target ? api.FPDFDest_GetDestPageIndex(document, target) + 1 : 0
      bookmarks.push({ title: title.slice(0, 500), level, page })
      if (level < MAX_LEVEL) visit(entry, level + 1)
      entry = api.FPDFBookmark_GetNextSibling(document, entry)
    }
  }

  visit(0, 1)
  return bookmarks
}
