import { type Archive, plainArchive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted } from '../reader.ts'
import { prefixed, type XmlVisitor } from '../xml-parser.ts'

const ignore = new Set([
  'tracked-changes',
  'annotation',
  'note-citation',
  'page-number',
  'binary-data',
])

/** Text, spreadsheets and presentations share one vocabulary. */
export async function readOpenDocument(archive: Archive, prose: Prose): Promise<Content> {
  let mimeType = ''
  await archive.visit('META-INF/manifest.xml', {
    open(name, attributes) {
      if (name === 'encryption-data') throw encrypted()
      if (prefixed(attributes, 'full-path') === '/') {
        mimeType = prefixed(attributes, 'media-type') ?? ''
      }
    },
  })
  if (!archive.has('content.xml')) {
    const isOffice = /opendocument\.(text|spreadsheet|presentation)/.test(mimeType)
    throw isOffice ? corrupt('it lacks content.xml') : plainArchive()
  }
  const isSpreadsheet = mimeType.includes('spreadsheet')
  await archive.visit('content.xml', contentVisitor(prose, isSpreadsheet))
  // A text's headers and footers are kept with its styles. Elsewhere they hold only placeholders.
  if (mimeType.includes('.text')) await archive.visit('styles.xml', contentVisitor(prose, false))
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

function contentVisitor(prose: Prose, isSpreadsheet: boolean): XmlVisitor {
  /** How many paragraphs are open: a footnote or a text box lies inside one. */
  let paragraphs = 0
  let repeat = 1
  let inSlideTitle = false
  const isParagraph = (name: string) => name === 'p' || name === 'h' || name === 'desc'
  return {
    ignore,
    open(name, attributes, parent) {
      if (isParagraph(name)) {
        if (paragraphs++ > 0) prose.write(' ')
        else if (name === 'h') prose.heading(Number(prefixed(attributes, 'outline-level')))
        else if (inSlideTitle) prose.heading(1)
        else if (parent === 'list-item') prose.bullet()
      } else if (name === 'table') {
        prose.paragraph(isSpreadsheet ? (prefixed(attributes, 'name') ?? '') : '', 1)
        prose.tables++
      } else if (name.endsWith('table-cell')) {
        repeat = Number(prefixed(attributes, 'number-columns-repeated') ?? 1)
      } else if (name === 'frame') inSlideTitle = prefixed(attributes, 'class') === 'title'
      else if (name === 's') prose.write(' ')
      else if (name === 'tab') prose.write('\t')
      else if (name === 'line-break') prose.write('\n')
    },
    text(text) {
      if (paragraphs > 0) prose.write(text.replace(/[ \t\r\n]{2,}|[\t\r\n]/g, ' '))
    },
    close(name) {
      if (isParagraph(name)) {
        if (--paragraphs > 0) prose.write(' ')
        else prose.endParagraph()
      } else if (name === 'table') {
        prose.tables--
        prose.endParagraph()
      } else if (name.endsWith('table-cell')) prose.endCell(repeat)
      else if (name === 'table-row') prose.endRow()
      else if (name === 'frame') inSlideTitle = false
    },
  }
}
