import { promisify } from 'node:util'
import zlib from 'node:zlib'
import { normalizeEncoding } from '@exodus/bytes/encoding.js'
import { PermanentError } from '../errors.ts'
import { type Reply, TooLargeError } from './exchange.ts'

type Decompressor = (body: Buffer, options: zlib.ZlibOptions) => Promise<Buffer>

/** What newer versions of Node add to `zlib`. */
interface Zstd {
  zstdCompressSync(text: string): Buffer
  zstdDecompress(body: Buffer, options: zlib.ZlibOptions, done: zlib.CompressCallback): void
}

const MAX_CODINGS = 5
/** S3 can keep `aws-chunked` from an upload, though it serves the object plain. */
const NO_CODING = /^(?:|identity|none|binary|[78]bit|chunked|aws-chunked|.+\/.+)$/

const unzip = promisify(zlib.unzip)
const inflateRaw = promisify(zlib.inflateRaw)

/** Some servers leave out the zlib wrapper (RFC 9110, 8.4.1.2). */
const inflate: Decompressor = (body, options) =>
  unzip(body, options).catch((error) => {
    if (error.code !== 'Z_DATA_ERROR') throw error
    return inflateRaw(body, options)
  })

/** Node 20 has none. Node 22's gives part of the data, and no error, for a cut or a second frame. */
async function findSoundZstd(): Promise<Decompressor | undefined> {
  const { zstdCompressSync, zstdDecompress } = zlib as Partial<Zstd>
  if (!zstdCompressSync || !zstdDecompress) return undefined
  const unzstd = promisify(zstdDecompress)
  const frame = zstdCompressSync('a')
  const [cut, twice] = await Promise.allSettled([
    unzstd(frame.subarray(0, -1), {}),
    unzstd(Buffer.concat([frame, frame]), {}),
  ])
  const readsBoth = twice.status === 'fulfilled' && twice.value.length === 2
  return cut.status === 'rejected' && readsBoth ? unzstd : undefined
}

let zstd: Promise<Decompressor | undefined> | undefined

const decompressors = new Map<string, Decompressor>([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', inflate],
  ['br', promisify(zlib.brotliDecompress)],
])

async function decompressorFor(coding: string): Promise<Decompressor> {
  if (coding !== 'zstd') {
    const known = decompressors.get(coding)
    if (known) return known
    throw new PermanentError(`its Content-Encoding, ${coding}, is not one that trawld can decode`)
  }
  zstd ??= findSoundZstd()
  const found = await zstd
  if (found) return found
  throw new PermanentError('its Content-Encoding, zstd, needs the latest Node 24 or newer')
}

/** Undoes a content coding, such as `gzip`, without ever holding more than `maxSize` bytes. */
export async function decompress(body: Buffer, coding: string, maxSize: number): Promise<Buffer> {
  const name = coding.trim().toLowerCase()
  // Servers put a charset or a media type here by mistake, and send the body as it is.
  if (body.length === 0 || NO_CODING.test(name) || normalizeEncoding(name)) return body
  const decompressor = await decompressorFor(name)
  try {
    return await decompressor(body, { maxOutputLength: maxSize, chunkSize: 65_536 })
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ERR_BUFFER_TOO_LARGE') throw new TooLargeError(maxSize)
    throw new Error(`its ${name} data is damaged (${message})`)
  }
}

/** A reply's body with every coding undone. They are listed in the order in which they were applied. */
export async function decodedBody(reply: Reply, maxSize: number): Promise<Buffer> {
  const codings = reply.headers['content-encoding']?.toString().split(',').reverse() ?? []
  if (codings.length > MAX_CODINGS) {
    throw new PermanentError(`its Content-Encoding lists over ${MAX_CODINGS} codings`)
  }
  let { body } = reply
  for (const coding of codings) body = await decompress(body, coding, maxSize)
  return body
}
