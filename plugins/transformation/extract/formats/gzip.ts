import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { SkipDocument } from 'trawld/sdk'
import { credentialKind, tooLargeReason } from 'trawld/sdk/content'
import { type Content, corrupt, type Source, spend } from '../reader.ts'
import { isTar } from '../tar-mark.ts'

/** Reads a gzipped file as the file that is in it. */
export async function read(source: Source): Promise<Content> {
  const bytes = await unpack(source)
  const name = source.name.replace(/\.gz$/i, '')
  const { maxSize } = source.options
  if (!isTar(bytes)) {
    if (bytes.length > maxSize)
      throw new SkipDocument(tooLargeReason('file', bytes.length, maxSize))
    const kind = credentialKind(name, bytes)
    if (kind) throw new SkipDocument(`it holds ${kind}`)
  }
  return source.readAttachment({ bytes, name, url: source.url })
}

async function unpack(source: Source): Promise<Buffer> {
  const maxOutputLength = Math.max(source.budget.unpacked, 1)
  try {
    const bytes = await promisify(gunzip)(source.bytes, { maxOutputLength, chunkSize: 262_144 })
    spend(source, bytes.length)
    return bytes
  } catch (error) {
    if (error instanceof SkipDocument) throw error
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ERR_BUFFER_TOO_LARGE') spend(source, maxOutputLength + 1)
    throw corrupt(message)
  }
}
