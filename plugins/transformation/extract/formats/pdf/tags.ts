import type { Bindings } from './bindings.ts'

const MAX_TAG_DEPTH = 32

/** The levels of a tagged page's headings, by the ids of their marked content. */
export function readHeadingTags(pdf: Bindings, page: number): Map<number, number> {
  const { api } = pdf
  const levels = new Map<number, number>()
  const tree = api.FPDF_StructTree_GetForPage(page)
  if (!tree) return levels
  const seen = new Set<number>()

  function visit(element: number, depth: number, inherited?: number): void {
    if (!element || depth > MAX_TAG_DEPTH || seen.has(element)) return
    seen.add(element)
    const type = pdf.string((...into) => api.FPDF_StructElement_GetType(element, ...into))
    const level = levelOf(type) ?? inherited
    const count = api.FPDF_StructElement_CountChildren(element)
    for (let index = 0; index < count; index++) {
      const child = api.FPDF_StructElement_GetChildAtIndex(element, index)
      if (child) visit(child, depth + 1, level)
      else if (level)
        levels.set(api.FPDF_StructElement_GetChildMarkedContentID(element, index), level)
    }
  }

  const count = api.FPDF_StructTree_CountChildren(tree)
  for (let index = 0; index < count; index++) {
    visit(api.FPDF_StructTree_GetChildAtIndex(tree, index), 0)
  }
  api.FPDF_StructTree_Close(tree)
  // This id stands for content that is not marked.
  levels.delete(-1)
  return levels
}

function levelOf(type: string): number | undefined {
  if (type === 'Title') return 1
  return /^H[1-6]$/.test(type) ? Number(type[1]) : undefined
}
