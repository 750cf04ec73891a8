import type { Archive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import type { Content, Source } from '../reader.ts'
import { prefixed, replay, type XmlVisitor } from '../xml-parser.ts'
import type { XmlElement } from '../xml-tree.ts'
import { readImports } from './docx-imports.ts'
import { Numbering } from './docx-numbering.ts'
import { readStyles, type Style, type Styles, setProperty } from './docx-styles.ts'
import { relationsOf } from './ooxml.ts'
import { bodyVisitor, valueIn } from './ooxml-body.ts'
import { readGraphics } from './ooxml-graphics.ts'

interface Context {
  prose: Prose
  styles: Styles
  numbering: Numbering
  importOf(id?: string): Content | undefined
}

/** Word's outline levels count from 0, and this one means body text. */
const bodyLevel = 9

export async function readDocx(archive: Archive, main: string, prose: Prose, source: Source) {
  const relations = await relationsOf(archive, main)
  const imports = await readImports(archive, relations, source)
  const context: Context = {
    prose,
    styles: await readStyles(archive, relations.first('styles')),
    numbering: new Numbering(),
    importOf: (id = '') => imports.get(relations.byId.get(id)),
  }
  await context.numbering.read(archive, relations.first('numbering'))
  await archive.visit(main, documentVisitor(context))
  prose.firstHeading ??= [...imports.values()][0]?.title
  await readGraphics(archive, relations, prose)
  for (const entry of relations.all('footnotes', 'endnotes', 'header', 'footer')) {
    await archive.visit(entry, documentVisitor({ ...context, importOf: () => undefined }))
  }
}

function documentVisitor(context: Context): XmlVisitor {
  const { prose, styles, numbering } = context
  const body = bodyVisitor(prose, (id) => styles(id).isRaised === true)
  let style: Style = {}
  let isDeleted = false
  /** They follow the paragraph that anchors them, which they would otherwise cut in two. */
  const textBoxes: XmlElement[] = []

  function endParagraph(): void {
    const { outlineLevel = bodyLevel, isCode } = style
    const entry = isDeleted ? undefined : numbering.next(style)
    if (entry) prose.bullet(entry.depth, entry.label)
    if (outlineLevel < bodyLevel) prose.heading(outlineLevel + 1)
    if (isCode) prose.code()
    prose.endParagraph()
    for (const box of textBoxes.splice(0)) replay(box, documentVisitor(context))
  }

  return {
    // A deleted paragraph must be seen, since it takes no number.
    ignore: new Set([...body.ignore].filter((name) => name !== 'del')),
    gather: new Set([...body.gather, 'txbxContent', 'del']),
    element(element, parent) {
      if (element.name === 'del') isDeleted ||= parent === 'rPr'
      else if (element.name === 'txbxContent') textBoxes.push(element)
      else body.element(element, parent)
    },
    open(name, attributes, parent) {
      body.open(name, attributes, parent)
      if (name === 'p') {
        style = {}
        isDeleted = false
      } else if (name === 'pStyle') style = { ...styles(valueIn(attributes) ?? ''), ...style }
      else if (name === 'numPr') style.list ??= ''
      else if (parent === 'pPr' || parent === 'numPr') setProperty(style, name, attributes)
      else if (name === 'textpath') prose.write(` ${attributes.string ?? ''} `)
      else if (name === 'altChunk') {
        prose.append(context.importOf(prefixed(attributes, 'id')) ?? { text: '' })
      }
    },
    text: body.text,
    close(name) {
      if (name === 'p') endParagraph()
      else body.close(name)
    },
  }
}
