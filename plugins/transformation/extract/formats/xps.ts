import { posix } from 'node:path'
import type { Archive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { type Content, corrupt } from '../reader.ts'
import type { Attributes, XmlVisitor } from '../xml-parser.ts'
import { coreProperties, type Relations } from './ooxml.ts'

/** In ems. A glyph's width is given only where it differs from the font's, and fonts are not read. */
const USUAL_WIDTH = 0.55
const WORD_GAP = 0.4
const PARAGRAPH_GAP = 1.7

/** Reads the pages of an XPS or OpenXPS file, in the order that their text is drawn. */
export async function readXps(
  archive: Archive,
  relations: Relations,
  prose: Prose,
): Promise<Content> {
  let pages = 0
  for (const document of await partsOf(archive, relations.first('fixedrepresentation'))) {
    for (const page of await partsOf(archive, document)) {
      prose.place = { page: ++pages }
      await archive.visit(page, pageVisitor(prose))
      prose.endParagraph()
    }
  }
  const text = prose.finish()
  const { title, author, description } = await coreProperties(archive, relations)
  return {
    title,
    text,
    blocks: prose.blocks,
    fields: { author, description, pages },
    mimeType: 'application/vnd.ms-xpsdocument',
  }
}

/** The documents of a sequence, or the pages of a document. */
async function partsOf(archive: Archive, entry: string): Promise<string[]> {
  const parts: string[] = []
  await archive.visit(entry, {
    open(_name, { Source }) {
      if (Source) parts.push(posix.resolve('/', posix.dirname(entry), Source).slice(1))
    },
  })
  const missing = [entry, ...parts].find((part) => !archive.has(part))
  if (missing) throw corrupt(`it lacks ${missing}`)
  return parts
}

function pageVisitor(prose: Prose): XmlVisitor {
  let last: { x: number; end: number; y: number } | undefined
  return {
    open(name, attributes) {
      // Places on a moved canvas cannot be compared with those before it.
      if (name === 'Canvas' && attributes.RenderTransform) last = undefined
      // A string that starts with a brace is escaped with `{}`.
      const text = name === 'Glyphs' && attributes.UnicodeString?.replace(/^\{\}/, '')
      if (!text) return
      const em = Number(attributes.FontRenderingEmSize)
      const x = Number(attributes.OriginX)
      const y = Number(attributes.OriginY)
      const drop = last ? Math.abs(y - last.y) / em : Number.POSITIVE_INFINITY
      if (!last || drop > PARAGRAPH_GAP) prose.endParagraph()
      else if (drop > 0.6) prose.write('\n')
      else if (x < last.x || x - last.end > WORD_GAP * em) prose.write(' ')
      prose.write(text)
      last = { x, y, end: x + em * widthOf(text, attributes) }
    },
  }
}

/** `Indices` lists glyphs as `index,advance`, with the advance in hundredths of an em. */
function widthOf(text: string, { Indices = '' }: Attributes): number {
  const glyphs = Indices.split(';')
  let width = 0
  for (let index = 0; index < text.length; index++) {
    const advance = glyphs[index]?.split(',')[1]
    width += advance ? Number(advance) / 100 : USUAL_WIDTH
  }
  return width
}
