import type { Prose } from '../prose.ts'
import { replay, type XmlVisitor } from '../xml-parser.ts'
import type { XmlElement } from '../xml-tree.ts'
import { bodyVisitor } from './ooxml-body.ts'
import { entriesOf, type Layout, placeholderOf } from './pptx-lists.ts'

export const isTitle = (shape: XmlElement) =>
  /^(?:title|ctrTitle)$/.test(placeholderOf(shape)?.type ?? '')

/** Reads the shapes, pictures and tables that are drawn on a slide or a sheet. */
export function drawingVisitor(prose: Prose, layout?: Layout): XmlVisitor {
  const body = bodyVisitor(prose)
  return {
    ...body,
    ignore: new Set([...body.ignore, 'spPr']),
    gather: new Set([...body.gather, 'sp']),
    element(element, parent) {
      if (element.name === 'sp') readShape(element, prose, layout)
      else body.element(element, parent)
    },
    close(name) {
      body.close(name)
      if (name === 'pic' || name === 'graphicFrame') prose.endParagraph()
    },
  }
}

function readShape(shape: XmlElement, prose: Prose, layout?: Layout): void {
  if (/^(?:sldNum|dt)$/.test(placeholderOf(shape)?.type ?? '')) return
  const body = bodyVisitor(prose)
  const entries = entriesOf(shape, layout).values()
  const isHeading = isTitle(shape)
  let isBegun = false
  replay(shape, {
    ...body,
    open(name, attributes, parent) {
      // All the lines of a title make one heading.
      if (name === 'p' && isHeading && isBegun) prose.write(' ')
      else body.open(name, attributes, parent)
      if (name !== 'p') return
      isBegun = true
      const entry = entries.next().value
      if (isHeading) prose.heading(1)
      else if (entry) prose.bullet(entry.depth, entry.label)
    },
    close(name) {
      if (name !== 'p') body.close(name)
    },
  })
  prose.endParagraph()
}
