import { unpackTar } from 'modern-tar'
import { MAX_ENTRIES, tooManyEntries } from '../archive.ts'
import { Members, memberOf } from '../members.ts'
import { type Content, corrupt, type Source } from '../reader.ts'

/** Reads a tar archive as its members, each under its path. Links are not followed. */
export async function read(source: Source): Promise<Content> {
  const entries = await unpackTar(source.bytes, {
    strict: true,
    filter({ type, size }) {
      // Room is made for a member by the size that it claims.
      if (size > source.bytes.length) throw new Error('a member is cut short')
      return type === 'file'
    },
  }).catch((error: Error) => {
    throw corrupt(error.message)
  })
  if (entries.length > MAX_ENTRIES) throw tooManyEntries()

  const members = new Members(source)
  for (const { header, data } of entries) {
    if (!data) continue
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength)
    await members.addPacked(memberOf({ bytes, name: header.name.replace(/^\.\//, '') }))
  }
  return members.finishArchive()
}
