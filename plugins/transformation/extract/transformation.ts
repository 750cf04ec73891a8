import {
  bodySize,
  type Call,
  type Document,
  type IdentifiedDocument,
  PermanentError,
  type PluginContext,
  SkipDocument,
  type Transformation,
} from 'trawld/sdk'
import {
  credentialKind,
  maskPrivateKeys,
  replaceInSlices,
  tooLargeReason,
} from 'trawld/sdk/content'
import { detectFormat, HEAD_SIZE } from './detect.ts'
import { Ocr } from './ocr/ocr.ts'
import {
  type Content,
  CorruptFile,
  charsetOfFile,
  type ExtractOptions,
  type NamedBytes,
  type Source,
  tooMuchText,
} from './reader.ts'

/** Bodies above this size are read one at a time, and only if their first bytes look readable. */
const LARGE_BODY = 1_000_000
const MAX_ATTACHMENT_DEPTH = 4
/** A damaged file that is older than this is not still being written. */
const WRITING_TIME = 600_000
const onlyPictures = 'the file has no text, only pictures or embedded objects that are not read'

type Body = Blob | Buffer
type Limits = Pick<Source, 'options' | 'call' | 'budget' | 'ocr'>

export function createExtract(options: ExtractOptions, context: PluginContext): Transformation {
  const ocr = new Ocr(context.dataDir, options.ocrLanguages)
  let lastLargeRead: Promise<unknown> = Promise.resolve()

  async function readBody(body: Body, document: IdentifiedDocument, call: Call) {
    const size = bodySize(body)
    if (size > options.maxSize) {
      throw new SkipDocument(tooLargeReason('file', size, options.maxSize))
    }
    const load = async (part: Body): Promise<NamedBytes> => ({
      bytes: Buffer.isBuffer(part) ? part : Buffer.from(await part.arrayBuffer()),
      name: nameOf(document),
      url: document.url,
      declaredType: document.mimeType ?? (Buffer.isBuffer(body) ? undefined : body.type),
    })
    const limits = { options, call, ocr, budget: { unpacked: options.maxUnpacked } }
    if (size <= LARGE_BODY) return readFile(await load(body), limits, 0)

    detectFormat(await load(body.slice(0, HEAD_SIZE)))
    const reading = lastLargeRead.then(async () => {
      call.signal.throwIfAborted()
      return readFile(await load(body), limits, 0)
    })
    lastLargeRead = Promise.allSettled([reading]).then(() => undefined)
    return ocr.keepAlive(call, reading)
  }

  return {
    takesBytes: true,
    capabilities: () => ocr.capabilities(),
    close: () => ocr.close(),
    async transform(original, call): Promise<Document> {
      const { body, ...document } = original
      if (document.text !== undefined) return withKeysMasked(document, document.text)
      if (!body) return document
      const content = await readBody(body, original, call).catch((error) => {
        throw failureOf(error, original)
      })
      const warning =
        content.warning ?? (content.hasPictures && !content.text ? onlyPictures : undefined)
      if (!content.text && !content.title) {
        throw new SkipDocument(warning ?? 'the file has no text', { warn: warning !== undefined })
      }

      document.text = content.text
      document.blocks = content.blocks
      document.warning ??= warning
      document.mimeType = content.mimeType
      if (!document.title && content.title) document.title = content.title
      const found = Object.entries(content.fields ?? {}).filter(([, value]) => isGiven(value))
      if (found.length > 0) document.fields = { ...Object.fromEntries(found), ...document.fields }
      return document
    },
  }
}

/** Masking moves the text after a key, so the blocks would point at the wrong places. */
function withKeysMasked(document: Document, text: string): Document {
  const masked = maskPrivateKeys(text)
  return masked === text ? document : { ...document, text: masked, blocks: undefined }
}

/** The error to show an operator. It is permanent where a retry cannot help. */
function failureOf(error: Error, { modified }: IdentifiedDocument): Error {
  if (error?.name === 'NotReadableError') {
    return new Error('the file changed while it was being read')
  }
  const isOld = modified && Date.now() - new Date(modified).getTime() > WRITING_TIME
  return error instanceof CorruptFile && isOld ? new PermanentError(error.message) : error
}

async function readFile(file: NamedBytes, limits: Limits, depth: number): Promise<Content> {
  if (depth > MAX_ATTACHMENT_DEPTH) {
    throw new SkipDocument(`files inside files nest more than ${MAX_ATTACHMENT_DEPTH} levels deep`)
  }
  const format = detectFormat(file)
  const reader = await format.load()
  const content = await reader.read({
    bytes: file.bytes,
    name: file.name,
    charset: charsetOfFile(file),
    url: file.url,
    storage: file.storage,
    options: limits.options,
    call: limits.call,
    ocr: limits.ocr,
    budget: limits.budget,
    readAttachment: (attachment) => readFile(attachment, limits, depth + 1),
  })
  if (content.text.length > limits.options.maxSize) throw tooMuchText(limits.options.maxSize)
  const text = content.text.includes('\0') ? replaceInSlices(content.text, /\0/g, '') : content.text
  const cleaned = withoutQuotedKeys(text, file).replace(/^\n+/, '').trimEnd()
  return {
    title: content.title?.replace(/[\s\0]+/g, ' ').trim(),
    text: cleaned,
    blocks: cleaned === content.text ? content.blocks : undefined,
    warning: content.warning,
    hasPictures: content.hasPictures,
    fields: content.fields,
    mimeType: content.mimeType ?? format.mimeType,
  }
}

/** A file that is itself a credential gets this far only when the job asks for it, so it stays whole. */
function withoutQuotedKeys(text: string, { name, bytes }: NamedBytes): string {
  const masked = maskPrivateKeys(text)
  return masked !== text && credentialKind(name, bytes) ? text : masked
}

/** The id or address that has the file's extension. An id such as a row's key has no extension. */
function nameOf({ id, url }: IdentifiedDocument): string {
  return !id.includes('://') && /\.\w+$/.test(id) ? id : (url ?? id).replace(/[?#].*/s, '')
}

function isGiven(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== undefined && value !== ''
}
