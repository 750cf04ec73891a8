import { posix } from 'node:path'
import { unescape as decodePath } from 'node:querystring'
import { readHtml } from 'trawld/sdk/content'
import type { Archive } from '../archive.ts'
import { Members } from '../members.ts'
import { type Content, checkBudget, corrupt, encrypted, type Source } from '../reader.ts'
import type { Attributes } from '../xml-parser.ts'

/** Reads a book's chapters in the order of its spine. */
export async function readEpub(archive: Archive, source: Source): Promise<Content> {
  const [root] = await elementsOf(archive, 'META-INF/container.xml', 'rootfile')
  const packagePath = root?.['full-path'] ?? ''
  if (!archive.has(packagePath)) throw corrupt('it lacks its package document')
  const { chapters, metadata } = await readPackage(archive, packagePath)
  // Books with no DRM list their obfuscated fonts here too.
  const locked = await elementsOf(archive, 'META-INF/encryption.xml', 'CipherReference')
  if (locked.some(({ URI = '' }) => chapters.has(decodePath(URI)))) throw encrypted()

  const members = new Members(source)
  for (const path of chapters) {
    const chapter = await members.attempt(path, async () => {
      return readHtml(await archive.bytes(path), { whole: true })
    })
    checkBudget(source)
    if (chapter) members.prose.append(chapter)
  }
  const first = (name: string) => metadata.get(name)?.[0]
  return {
    ...members.finishArchive(),
    title: first('title'),
    fields: {
      author: metadata.get('creator')?.join(', '),
      description: readHtml(first('description') ?? '', { whole: true }).text,
      language: first('language'),
    },
    mimeType: 'application/epub+zip',
  }
}

async function elementsOf(archive: Archive, entry: string, element: string) {
  const found: Attributes[] = []
  await archive.visit(entry, {
    open(name, attributes) {
      if (name === element) found.push(attributes)
    },
  })
  return found
}

async function readPackage(archive: Archive, path: string) {
  const pages = new Map<string, string>()
  const spine: string[] = []
  const metadata = new Map<string, string[]>()
  let value = ''
  await archive.visit(path, {
    open(name, { id = '', href = '', idref = '', 'media-type': type = '' }) {
      value = ''
      if (name === 'itemref') spine.push(idref)
      if (name === 'item' && /ml\b/.test(type)) {
        pages.set(id, posix.join(posix.dirname(path), decodePath(href)))
      }
    },
    text(text) {
      value += text
    },
    close(name) {
      if (!metadata.has(name)) metadata.set(name, [])
      if (value.trim()) metadata.get(name)?.push(value.trim())
      value = ''
    },
  })
  return { chapters: new Set(spine.flatMap((id) => pages.get(id) ?? [])), metadata }
}
