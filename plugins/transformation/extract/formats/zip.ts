import type { Archive } from '../archive.ts'
import { Members } from '../members.ts'
import {
  type Content,
  corrupt,
  encrypted,
  type Source,
  tooMuchUnpacked,
  unreadable,
} from '../reader.ts'

/** Programs are shipped in zip files too, and what is in those is not for reading. */
const programMarks = ['META-INF/MANIFEST.MF', 'AndroidManifest.xml']

/** Reads a zip archive as its members, each under its path. */
export async function readZip(archive: Archive, source: Source): Promise<Content> {
  if (programMarks.some((name) => archive.has(name))) throw unreadable('a program')
  if (/\.(docx|xlsx|pptx)$/i.test(source.name)) throw corrupt('it lacks its list of parts')
  const files = archive.entries.filter((entry) => entry.uncompressedSize > 0)
  if (files.length > 0 && files.every((entry) => entry.isEncrypted())) throw encrypted()
  const total = files.reduce((sum, entry) => sum + entry.uncompressedSize, 0)
  if (total > source.budget.unpacked) throw tooMuchUnpacked(source.options.maxUnpacked)

  const members = new Members(source)
  for (const entry of files) {
    const isLink = entry.externalFileAttributes >>> 28 === 0xa
    const load = () => archive.bytes(entry)
    if (!isLink)
      await members.addPacked({ name: entry.fileName, size: entry.uncompressedSize, load })
  }
  return members.finishArchive()
}
