import { SkipDocument } from 'trawld/sdk'
import { readHtml } from 'trawld/sdk/content'
import type { Archive } from '../archive.ts'
import { type Content, CorruptFile, type Source } from '../reader.ts'
import type { Relations } from './ooxml.ts'

/** The files that a document shows in place (`altChunk`), by entry: HTML, MHTML, RTF, text or DOCX. */
export async function readImports(archive: Archive, relations: Relations, source: Source) {
  const imports = new Map<string | undefined, Content>()
  for (const name of new Set(relations.all('aFChunk', 'afChunk'))) {
    if (!archive.has(name)) continue
    const bytes = await archive.bytes(name)
    // All of such a page belongs to the document, so no main content is chosen.
    const isPage = /\.x?html?$/i.test(name)
    try {
      const content = isPage
        ? readHtml(bytes, { whole: true })
        : source.readAttachment({ bytes, name })
      imports.set(name, await content)
    } catch (error) {
      if (!(error instanceof SkipDocument || error instanceof CorruptFile)) throw error
      imports.set(name, {
        text: '',
        warning: `the imported ${name} was left out: ${error.message}`,
      })
    }
  }
  return imports
}
