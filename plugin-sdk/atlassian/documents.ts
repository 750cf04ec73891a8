import { downloadAttachment } from '../content/attachment.ts'
import { readHtml } from '../content/html/read.ts'
import { tooLargeReason } from '../content/sizes.ts'
import { PermanentError } from '../errors.ts'
import type { Outcome } from '../item.ts'
import type { Access } from './access.ts'
import type { Site } from './site.ts'

export interface Comment {
  author?: string
  date?: string
  html: string
}

export interface Attachment {
  title: string
  url: string
  /** The path of its bytes. */
  download: string
  size?: number
  mimeType?: string
  modified?: string
  fields: Record<string, string>
}

export const escapeHtml = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

/** The `text` and `blocks` of a page or an issue, with its comments at the end. */
export function textOf(title: string, body: string, comments: Comment[], url: string) {
  const sections = [`<h1>${escapeHtml(title)}</h1>`, body]
  if (comments.length > 0) sections.push('<h2>Comments</h2>')
  for (const { author, date, html } of comments) {
    const heading = [author, date?.slice(0, 10)].filter(Boolean).join(', ')
    sections.push(`<h3>${escapeHtml(heading)}</h3>`, html)
  }
  const html = sections.map((section) => `<div>${section}</div>`).join('')
  const { text, blocks } = readHtml(html, { url, whole: true })
  return { text, blocks }
}

export async function readAttachment(
  site: Site,
  { download, size = 0, mimeType, ...attachment }: Attachment,
  { acl, warning }: Access,
  maxSize: number,
): Promise<Outcome> {
  if (size > maxSize) {
    const reason = tooLargeReason('file', size, maxSize)
    return { status: 'skipped', reason, warning: reason }
  }
  const outcome = await downloadAttachment(site.api, download, { ...attachment, acl })
  // The site has just named the file, so the fault may be in the address.
  if (outcome.status === 'gone') {
    const { code } = outcome
    throw Object.assign(new PermanentError(`its download answered ${code}`), { code })
  }
  if (outcome.status !== 'ok') return outcome
  const { document } = outcome
  const hasListedSize = (document.body as Buffer).length === size
  if (document.mimeType?.startsWith('text/html') && !hasListedSize) {
    throw new Error('the site sent a web page, such as its sign-in form, in place of the file')
  }
  return { status: 'ok', document: { ...document, mimeType }, warning }
}
