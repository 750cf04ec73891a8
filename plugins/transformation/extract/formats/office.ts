import { Archive, unknownPackage } from '../archive.ts'
import { Prose } from '../prose.ts'
import { type Content, corrupt, type Source } from '../reader.ts'
import { readDocx } from './docx.ts'
import { EmbeddedFiles } from './embedded.ts'
import { coreProperties, relationsOf } from './ooxml.ts'
import { readOpenDocument } from './opendocument.ts'
import { readPptx } from './pptx.ts'
import { readXlsx } from './xlsx.ts'

/** By the folder of the main entry: the reader, and the end of the media type. */
const kinds = new Map([
  ['word', { fill: readDocx, type: 'wordprocessingml.document' }],
  ['xl', { fill: readXlsx, type: 'spreadsheetml.sheet' }],
  ['ppt', { fill: readPptx, type: 'presentationml.presentation' }],
])

/** Reads a zip file as whichever format its entries show it to be. */
export async function read(source: Source): Promise<Content> {
  const archive = await Archive.open(source)
  if (archive.has('META-INF/container.xml')) {
    return (await import('./epub.ts')).readEpub(archive, source)
  }
  const prose = new Prose(source.options.maxSize)
  if (archive.has('META-INF/manifest.xml')) return readOpenDocument(archive, prose, source)

  if (!archive.has('_rels/.rels')) return (await import('./zip.ts')).readZip(archive, source)

  const relations = await relationsOf(archive, '')
  if (relations.first('fixedrepresentation')) {
    return (await import('./xps.ts')).readXps(archive, relations, prose)
  }
  const main = relations.first('officeDocument')
  if (main === 'xl/workbook.bin') return (await import('./xls.ts')).readXlsb(archive, source)
  const kind = kinds.get(main.split('/')[0] ?? '')
  if (!kind || !main.endsWith('.xml')) throw unknownPackage()
  if (!archive.has(main)) throw corrupt(`it lacks ${main}`)
  const embedded = new EmbeddedFiles(source, prose)
  await kind.fill(archive, main, prose, embedded, source)
  const text = prose.finish()
  const { title, author, description } = await coreProperties(archive, relations)
  return {
    // A workbook's first heading is only the name of a sheet.
    title: title || (kind.fill === readXlsx ? undefined : prose.firstHeading),
    text,
    blocks: prose.blocks,
    warning: prose.warning ?? embedded.warning,
    hasPictures: archive.hasPictures,
    fields: { author, description },
    mimeType: `application/vnd.openxmlformats-officedocument.${kind.type}`,
  }
}
