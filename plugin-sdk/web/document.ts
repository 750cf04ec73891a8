import type { HtmlPage } from '../content/html/page.ts'
import { type HtmlOptions, readHtml } from '../content/html/read.ts'
import type { Document } from '../document.ts'
import { lastModified, type Reply, type ReplyHead } from '../http/exchange.ts'
import { headerDirectives } from './header-rules.ts'
import { withoutMarkers } from './url-keys.ts'

const neverText =
  /^(?:image|audio|video|font)\/|\/(?:x-)?(?:css|javascript|ecmascript|wasm|zip|zip-compressed|gzip|g?tar|bzip2|xz|7z-compressed|rar-compressed|java-archive|msdownload|font-\w+)$/
/** Servers often give office files the type of their container. */
const zippedDocument = /\.(?:docx|xlsx|pptx|od[tsp]|xlsb|epub|o?xps)$/i

/** Whether a response succeeded with a body that might hold text. It suits `wants`. */
export function mayBeText({ status, mimeType, url }: ReplyHead): boolean {
  return status < 300 && (!neverText.test(mimeType) || zippedDocument.test(url.pathname))
}

function isHtml({ mimeType, body }: Reply): boolean {
  const start = body.toString('latin1', 0, 256)
  if (mimeType === 'text/html' || mimeType === 'application/xhtml+xml') {
    return !start.startsWith('%PDF-') && !start.startsWith('PK\x03\x04')
  }
  const isUnnamed = mimeType === '' || mimeType === 'application/octet-stream'
  return isUnnamed && /<(?:!doctype html|html|head|body)\b/i.test(start)
}

/** Whether a success came with nothing in it, as from a crashed script or a file being rewritten. */
export function isEmpty(reply: Reply): boolean {
  if (reply.status === 204 || reply.status === 205) return true
  return mayBeText(reply) && reply.body.every((byte) => byte <= 0x20)
}

/** What a response holds, and what its robots directives allow. */
export interface ReadReply {
  /** With `text` for a page, and with `body` for anything else. */
  document: Document
  page?: HtmlPage
  noindex: boolean
  nofollow: boolean
}

/** Makes a document of a successful response. */
export function readReply(reply: Reply, options: HtmlOptions & { keepBody?: boolean }): ReadReply {
  const { keep, drop, fields, inlineLinks, keepBody } = options
  const { charset, mimeType } = reply
  const url = withoutMarkers(reply.url.href)
  const page = isHtml(reply)
    ? readHtml(reply.body, { keep, drop, fields, inlineLinks, charset, url })
    : undefined

  const document: Document = page
    ? {
        title: page.title,
        text: page.text,
        blocks: page.blocks,
        fields: page.fields,
        mimeType: 'text/html',
      }
    : { mimeType: (charset ? `${mimeType}; charset=${charset}` : mimeType) || undefined }
  document.url = url
  if (!page || keepBody) document.body = new Blob([reply.body])
  // A server that builds its pages on request gives the time of that, so the page's own word is better.
  const modified =
    page?.modified ?? lastModified(reply) ?? (page?.fields.published as string | undefined)
  if (modified) document.modified = modified

  const directives = [...headerDirectives(reply), ...(page?.robots ?? [])]
  const says = (directive: string) => directives.includes(directive) || directives.includes('none')
  return { document, page, noindex: says('noindex'), nofollow: says('nofollow') }
}
