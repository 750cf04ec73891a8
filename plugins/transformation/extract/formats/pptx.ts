import type { Archive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { prefixed, replay, type XmlVisitor } from '../xml-parser.ts'
import { childrenOf } from '../xml-tree.ts'
import type { EmbeddedFiles } from './embedded.ts'
import { relationsOf } from './ooxml.ts'
import { readGraphics, readObjects } from './ooxml-graphics.ts'
import { drawingVisitor, isTitle } from './ooxml-shapes.ts'
import { type Layout, layoutReader } from './pptx-lists.ts'

export async function readPptx(
  archive: Archive,
  main: string,
  prose: Prose,
  embedded: EmbeddedFiles,
): Promise<void> {
  const { byId } = await relationsOf(archive, main)
  const slides = new Set<string>()
  await archive.visit(main, {
    open(name, attributes) {
      const slide = name === 'sldId' && byId.get(prefixed(attributes, 'id') ?? '')
      if (slide) slides.add(slide)
    },
  })
  const readLayout = layoutReader(archive)
  for (const [at, slide] of [...slides].entries()) {
    prose.place = { slide: at + 1 }
    const relations = await relationsOf(archive, slide)
    const layout = await readLayout(relations.first('slideLayout'))
    await archive.visit(slide, slideVisitor(prose, layout))
    await readGraphics(archive, relations, prose)
    await archive.visit(relations.first('notesSlide'), slideVisitor(prose))
    await readObjects(archive, relations, embedded)
  }
}

/** Shapes are stored from back to front, so the title may come last. It is read first. */
function slideVisitor(prose: Prose, layout?: Layout): XmlVisitor {
  const shapes = drawingVisitor(prose, layout)
  return {
    ignore: shapes.ignore,
    gather: new Set(['spTree', 'sp']),
    element(tree) {
      const all = tree.name === 'sp' ? [tree] : childrenOf(tree)
      const children = [...all.filter(isTitle), ...all.filter((shape) => !isTitle(shape))]
      replay({ ...tree, children }, shapes)
    },
  }
}
