import type { Bindings, Matrix } from './bindings.ts'
import type { Frame } from './frame.ts'
import { boundsOf, boxBetween, heightOf, widthOf } from './geometry.ts'
import type { Box } from './model.ts'

const [pathObject, formObject] = [2, 5]
const [lineTo, moveTo] = [0, 2]
const MAX_THICKNESS = 3
const MAX_FORM_DEPTH = 8
/** Beyond this many segments a page is a drawing, and its strokes are not worth reading. */
const MAX_SEGMENTS = 30_000

/** Thin in just one direction: a dot is no rule. */
function isRule(box: Box): boolean {
  const isNarrow = widthOf(box) <= MAX_THICKNESS
  const isFlat = heightOf(box) <= MAX_THICKNESS
  return isNarrow !== isFlat
}

/** A page's horizontal and vertical strokes, with the thin bars that stand in for them, and its shading. */
export function readRules(pdf: Bindings, frame: Frame, page: number) {
  const { api, scratch } = pdf
  const rules: Box[] = []
  const shades: Box[] = []
  let budget = MAX_SEGMENTS

  /** The straight edges of each subpath. */
  function edgesOf(path: number, count: number, [a, b, c, d, e, f]: Matrix): Box[][] {
    const subpaths: Box[][] = []
    let [lastX, lastY] = [0, 0]
    for (let index = 0; index < count; index++) {
      const segment = api.FPDFPath_GetPathSegment(path, index)
      api.FPDFPathSegment_GetPoint(segment, scratch, scratch + 4)
      const pageX = a * pdf.float(0) + c * pdf.float(1) + e
      const pageY = b * pdf.float(0) + d * pdf.float(1) + f
      const [x, y] = [frame.x(pageX, pageY), frame.y(pageX, pageY)]
      const type = api.FPDFPathSegment_GetType(segment)
      if (type === moveTo) subpaths.push([])
      if (type === lineTo) subpaths.at(-1)?.push(boxBetween(lastX, lastY, x, y))
      lastX = x
      lastY = y
    }
    return subpaths.filter((edges) => edges.length > 0)
  }

  function addFilled(box: Box): void {
    if (isRule(box)) rules.push(box)
    else if (heightOf(box) > MAX_THICKNESS) shades.push(box)
  }

  function visit(object: number, outer: Matrix, depth: number): void {
    const type = api.FPDFPageObj_GetType(object)
    if (budget < 0 || (type !== pathObject && type !== formObject)) return
    api.FPDFPageObj_GetMatrix(object, scratch)
    const matrix = multiply(pdf.matrix(), outer)
    if (type === formObject) {
      const count = depth < MAX_FORM_DEPTH ? api.FPDFFormObj_CountObjects(object) : 0
      for (let index = 0; index < count; index++) {
        visit(api.FPDFFormObj_GetObject(object, index), matrix, depth + 1)
      }
      return
    }
    const count = api.FPDFPath_CountSegments(object)
    budget -= count
    if (budget < 0) return
    api.FPDFPath_GetDrawMode(object, scratch, scratch + 4)
    const isStroked = pdf.bytes[scratch + 4] !== 0
    for (const edges of edgesOf(object, count, matrix)) {
      if (isStroked) rules.push(...edges.filter(isRule))
      else addFilled(boundsOf(edges))
    }
  }

  const count = api.FPDFPage_CountObjects(page)
  for (let index = 0; index < count; index++) {
    visit(api.FPDFPage_GetObject(page, index), [1, 0, 0, 1, 0, 0], 0)
  }
  return { rules, shades }
}

function multiply([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix): Matrix {
  return [
    a * g + b * i,
    a * h + b * j,
    c * g + d * i,
    c * h + d * j,
    e * g + f * i + k,
    e * h + f * j + l,
  ]
}
