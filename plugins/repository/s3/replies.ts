import { DomUtils, parseDocument } from 'htmlparser2'
import { PermanentError, StopRun } from 'trawld/sdk'
import { header, isPassingForPage, type Reply } from 'trawld/sdk/http'

export interface ListedObject {
  key: string
  etag?: string
  size: number
}

export interface Page {
  objects: ListedObject[]
  /** The token of the next page, if there is one. */
  next?: string
}

type Nodes = ReturnType<typeof parseDocument>['children']

/** Refusals that every other request would meet too. */
const FATAL =
  /^(NoSuchBucket|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken|TokenRefreshRequired|RequestTimeTooSkewed)$/

const elements = (name: string, nodes: Nodes) => DomUtils.getElementsByTagName(name, nodes, false)

function textIn(name: string, nodes: Nodes): string | undefined {
  const [element] = elements(name, nodes)
  return element && DomUtils.textContent(element)
}

function contentOf(root: string, xml: string): Nodes {
  return elements(root, parseDocument(xml, { xmlMode: true }).children)[0]?.children ?? []
}

/** Stores differ on whether a listing quotes it, and proxies mark it as weak. */
export function bareEtag(etag: string | undefined): string | undefined {
  return etag?.replace(/^W\/|"/g, '') || undefined
}

/** Reads a ListObjectsV2 reply. Whatever might be only part of a listing throws. */
export function readPage(reply: Reply): Page {
  const xml = reply.body.toString()
  const nodes = contentOf('ListBucketResult', xml)
  const truncated = textIn('IsTruncated', nodes)?.trim()
  if (!truncated || !xml.trimEnd().endsWith('</ListBucketResult>')) {
    throw new Error(`${reply.url.origin} did not answer with a whole listing; check \`endpoint\``)
  }
  const next = truncated === 'false' ? undefined : textIn('NextContinuationToken', nodes)
  if (truncated !== 'false' && !next) {
    throw new Error(`${reply.url.origin} gave part of a listing, and no next page`)
  }

  // Some stores ignore the request to encode keys. Those that obey write a space as +.
  const isEncoded = textIn('EncodingType', nodes) === 'url'
  const objects = elements('Contents', nodes).map(({ children }) => {
    const key = textIn('Key', children) ?? ''
    return {
      key: isEncoded ? decodeURIComponent(key.replaceAll('+', ' ')) : key,
      etag: bareEtag(textIn('ETag', children)),
      size: Number(textIn('Size', children)),
    }
  })
  // A store that fails after it has sent its status can say so only in the body.
  const isShort =
    objects.length < Number(textIn('KeyCount', nodes)) - elements('CommonPrefixes', nodes).length
  if (isShort || elements('Error', nodes).length > 0 || objects.some(({ key }) => !key)) {
    throw new Error(`${reply.url.origin} left objects out of its listing`)
  }
  return { objects, next }
}

/** Whether a download has the marks of an object, and a length to show that all of it came. */
export function isPlainlyWhole(reply: Reply): boolean {
  const etag = bareEtag(header(reply, 'etag')) ?? ''
  return /^[\da-f]{32}(-\d+)?$/i.test(etag) && header(reply, 'content-length') !== undefined
}

/** Whether a download agrees with what a listing says of the object. */
export function agreesWith(reply: Reply, { etag, size }: ListedObject): boolean {
  const given = bareEtag(header(reply, 'etag'))
  if (given && etag && given !== etag) return false
  // The listed size may be that of the compressed bytes.
  if (given && header(reply, 'content-encoding')) return true
  return Number.isNaN(size) || size === reply.body.length
}

/** S3's name for the error in a reply, such as `NoSuchKey`. */
export function errorCodeOf(reply: Reply): string {
  return textIn('Code', contentOf('Error', reply.body.toString())) ?? ''
}

/** The error to throw for a refusal. One of a listing always stops the run. */
export function refusalOf(reply: Reply, { listing = false } = {}): Error {
  const { status, url } = reply
  const nodes = contentOf('Error', reply.body.toString())
  const code = textIn('Code', nodes) ?? ''
  const region = header(reply, 'x-amz-bucket-region') ?? textIn('Region', nodes)
  const isMisdirected = region && (status < 400 || code === 'AuthorizationHeaderMalformed')
  const detail = isMisdirected ? `set \`region\` to ${region}` : textIn('Message', nodes)
  const message = [`${url.origin} answered ${status}`, code, detail].filter(Boolean).join(': ')

  if (isPassingForPage(status) || code === 'RequestTimeout') return new Error(message)
  const Refusal = listing || FATAL.test(code) ? StopRun : PermanentError
  return Object.assign(new Refusal(message), { code: status })
}
