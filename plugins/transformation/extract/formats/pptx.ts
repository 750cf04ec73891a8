import type { Archive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { prefixed, type XmlVisitor } from '../xml-parser.ts'
import { bodyVisitor, readGraphics, relationsOf } from './ooxml.ts'

export async function readPptx(archive: Archive, main: string, prose: Prose): Promise<void> {
  const { byId } = await relationsOf(archive, main)
  const slides = new Set<string>()
  await archive.visit(main, {
    open(name, attributes) {
      const slide = name === 'sldId' && byId.get(prefixed(attributes, 'id') ?? '')
      if (slide) slides.add(slide)
    },
  })
  for (const [at, slide] of [...slides].entries()) {
    prose.place = { slide: at + 1 }
    const relations = await relationsOf(archive, slide)
    await archive.visit(slide, slideVisitor(prose))
    await readGraphics(archive, relations, prose)
    await archive.visit(relations.first('notesSlide'), slideVisitor(prose))
  }
}

function slideVisitor(prose: Prose): XmlVisitor {
  const body = bodyVisitor(prose)
  /** What the open shape is a placeholder for. */
  let role = ''
  return {
    ignore: body.ignore,
    open(name, attributes, parent) {
      body.open(name, attributes, parent)
      if (name === 'ph') role = attributes.type ?? ''
      if (name === 'p' && (role === 'title' || role === 'ctrTitle')) prose.heading(1)
    },
    text(text, element) {
      if (role !== 'sldNum' && role !== 'dt') body.text(text, element)
    },
    close(name) {
      body.close(name)
      if (name === 'sp' || name === 'pic' || name === 'graphicFrame') {
        prose.endParagraph()
        role = ''
      }
    },
  }
}
