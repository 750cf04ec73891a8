import { type Archive, unknownPackage } from '../archive.ts'
import { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted, type Source } from '../reader.ts'
import { prefixed } from '../xml-parser.ts'
import { EmbeddedFiles } from './embedded.ts'
import { contentVisitor, texOf } from './opendocument-content.ts'
import { Styles } from './opendocument-styles.ts'

const embeddedType =
  /\.(?:oleobject|opendocument\.(?:chart|text|spreadsheet|presentation|graphics))$/

export async function readOpenDocument(
  archive: Archive,
  prose: Prose,
  source: Source,
): Promise<Content> {
  let mimeType = ''
  const formulaFolders: string[] = []
  /** The type of each embedded file, by its path. A folder's path ends in a slash. */
  const objects = new Map<string, string>()
  await archive.visit('META-INF/manifest.xml', {
    open(name, attributes) {
      if (name === 'encryption-data') throw encrypted()
      const path = prefixed(attributes, 'full-path') ?? ''
      const type = prefixed(attributes, 'media-type') ?? ''
      if (path === '/') mimeType = type
      else if (type.endsWith('.formula')) formulaFolders.push(path.replace(/\/$/, ''))
      else if (embeddedType.test(type)) objects.set(path, type)
    },
  })
  if (!archive.has('content.xml')) {
    const isOffice = /opendocument\.(text|spreadsheet|presentation)/.test(mimeType)
    throw isOffice ? corrupt('it lacks content.xml') : unknownPackage()
  }
  const isSpreadsheet = mimeType.includes('spreadsheet')
  const styles = new Styles()
  await archive.visit('styles.xml', { open: (...element) => styles.open(...element) })
  const context = { prose, styles, mimeType, formulas: await readFormulas(archive, formulaFolders) }
  await archive.visit('content.xml', contentVisitor(context))
  // A text's headers and footers are kept with its styles. Elsewhere they hold only placeholders.
  if (mimeType.includes('.text')) await archive.visit('styles.xml', contentVisitor(context))
  prose.place = {}
  const embedded = new EmbeddedFiles(source, prose)
  for (const [path, type] of objects) {
    if (!path.endsWith('/')) await embedded.addBytes(() => archive.bytes(path))
    else await embedded.addContent(() => readFolder(archive, path, type, source))
  }
  const text = prose.finish()

  const [title, creator, editor, description] = await archive.values('meta.xml', [
    'title',
    'initial-creator',
    'creator',
    'description',
  ])
  return {
    title: title || (isSpreadsheet ? undefined : prose.firstHeading),
    text,
    blocks: prose.blocks,
    warning: embedded.warning,
    hasPictures: archive.hasPictures,
    fields: { author: creator || editor, description },
    mimeType: mimeType || undefined,
  }
}

/** Reads an embedded chart or document, which has the entries of a whole file. */
async function readFolder(archive: Archive, folder: string, mimeType: string, source: Source) {
  const prose = new Prose(source.options.maxSize)
  const context = { prose, styles: new Styles(), mimeType, formulas: new Map() }
  await archive.visit(`${folder}content.xml`, contentVisitor(context))
  return { text: prose.finish(), blocks: prose.blocks }
}

async function readFormulas(archive: Archive, folders: string[]): Promise<Map<string, string>> {
  const formulas = new Map<string, string>()
  for (const folder of folders) {
    await archive.visit(`${folder}/content.xml`, {
      gather: new Set(['math']),
      element: (math) => void formulas.set(folder, texOf(math)),
    })
  }
  return formulas
}
