import { openCompoundFile, type Storage } from '../compound-file.ts'
import { type Content, corrupt, encrypted, type Source, unreadable } from '../reader.ts'
import { readDoc } from './doc.ts'
import { readPpt } from './ppt.ts'
import { readSummary } from './summary.ts'

/** Reads a compound file as whichever format its streams show it to be. */
export async function read(source: Source): Promise<Content> {
  try {
    return await readRoot(openCompoundFile(source), source)
  } catch (error) {
    // The readers leave it to `Buffer` to check the offsets that a file gives.
    const { code } = error as NodeJS.ErrnoException
    const isOutOfBounds = code === 'ERR_OUT_OF_RANGE' || code === 'ERR_BUFFER_OUT_OF_BOUNDS'
    throw isOutOfBounds ? corrupt('a record lies outside its stream') : error
  }
}

async function readRoot(root: Storage, source: Source): Promise<Content> {
  // This container also wraps a newer office file that has a password.
  if (root.names.includes('encryptedpackage')) throw encrypted()
  if (root.names.includes('__properties_version1.0')) {
    return (await import('./msg.ts')).readMsg(root, source)
  }
  const content = await readOfficeFile(root, source)
  const { title, ...fields } = readSummary(root)
  return { ...content, title: title || content.title, fields }
}

async function readOfficeFile(root: Storage, source: Source): Promise<Content> {
  const document = root.stream('worddocument')
  if (document) return readDoc(document, root, source)
  const slides = root.stream('powerpoint document')
  if (slides) return readPpt(slides, root, source)
  const workbook = root.stream('workbook') ?? root.stream('book')
  if (workbook) return (await import('./xls.ts')).readXls(workbook, source)
  throw unreadable('a compound file of another program')
}
