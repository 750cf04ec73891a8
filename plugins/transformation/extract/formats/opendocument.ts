import { type Archive, plainArchive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted } from '../reader.ts'
import { prefixed } from '../xml-parser.ts'
import { contentVisitor, texOf } from './opendocument-content.ts'
import { Styles } from './opendocument-styles.ts'

export async function readOpenDocument(archive: Archive, prose: Prose): Promise<Content> {
  let mimeType = ''
  const formulaFolders: string[] = []
  await archive.visit('META-INF/manifest.xml', {
    open(name, attributes) {
      if (name === 'encryption-data') throw encrypted()
      const path = prefixed(attributes, 'full-path') ?? ''
      const type = prefixed(attributes, 'media-type') ?? ''
      if (path === '/') mimeType = type
      else if (type.endsWith('.formula')) formulaFolders.push(path.replace(/\/$/, ''))
    },
  })
  if (!archive.has('content.xml')) {
    const isOffice = /opendocument\.(text|spreadsheet|presentation)/.test(mimeType)
    throw isOffice ? corrupt('it lacks content.xml') : plainArchive()
  }
  const isSpreadsheet = mimeType.includes('spreadsheet')
  const styles = new Styles()
  await archive.visit('styles.xml', { open: (...element) => styles.open(...element) })
  const context = { prose, styles, mimeType, formulas: await readFormulas(archive, formulaFolders) }
  await archive.visit('content.xml', contentVisitor(context))
  // A text's headers and footers are kept with its styles. Elsewhere they hold only placeholders.
  if (mimeType.includes('.text')) await archive.visit('styles.xml', contentVisitor(context))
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
    fields: { author: creator || editor, description },
    mimeType: mimeType || undefined,
  }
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
