import { isUtf8 } from 'node:buffer'
import PostalMime, { type Address, type Email } from 'postal-mime'
import { decodeText, unifyLineEnds } from 'trawld/sdk/content'
import { Members, memberOf } from '../members.ts'
import { type Content, charsetOf, corrupt, encrypted, MAX_DEPTH, type Source } from '../reader.ts'
import { read as readPage } from './html.ts'
import { formatAddress, writeBody } from './message-body.ts'

export async function read(source: Source): Promise<Content> {
  const bytes = withLineFeeds(withKnownCharset(source))
  const mail = await parse(bytes)
  const type = mail.headers.find(({ key }) => key === 'content-type')?.value ?? ''
  if (/^multipart\/encrypted|enveloped-data/i.test(type)) throw encrypted()
  const content = await readParsed({ ...source, bytes: withLineFeeds(source.bytes) }, mail, type)
  if (!isCutShort(bytes, type)) return content
  // Some programs never write the last boundary, so what is there is read.
  const fault = 'the message ends before its last part does'
  if (!content.text && !content.title) throw corrupt(fault)
  return { ...content, warning: [fault, content.warning].filter(Boolean).join('; ') }
}

async function readParsed(source: Source, mail: Email, type: string): Promise<Content> {
  const isSavedPage = /^multipart\/related/i.test(type) && !mail.to && !mail.from?.address
  const page = isSavedPage ? await readSavedPage(source, mail) : undefined
  if (page) return page

  const members = new Members(source)
  writeBody(members.prose, mail.text, mail.html)
  for (const { filename, mimeType, content } of mail.attachments) {
    if (isSignature(mimeType)) continue
    const bytes = Buffer.from(content as ArrayBuffer)
    await members.add(memberOf({ bytes, name: filename ?? '', declaredType: mimeType }))
  }
  return {
    ...members.finish(),
    title: mail.subject,
    fields: {
      author: formatAddresses(mail.from ? [mail.from] : []).join(', '),
      to: formatAddresses(mail.to),
      cc: formatAddresses(mail.cc),
      date: Number.isNaN(Date.parse(mail.date ?? '')) ? undefined : mail.date,
      attachments: mail.attachments.flatMap(({ filename }) => filename ?? []),
    },
  }
}

function parse(bytes: Buffer): Promise<Email> {
  const settings = { maxNestingDepth: MAX_DEPTH, forceRfc822Attachments: true }
  return PostalMime.parse(bytes, settings).catch((error: Error) => {
    throw corrupt(error.message)
  })
}

/** Mail programs of the classic Mac OS end lines with a carriage return alone. */
export function withLineFeeds(bytes: Buffer): Buffer {
  if (bytes.includes('\n')) return bytes
  return Buffer.from(unifyLineEnds(bytes.toString('latin1')), 'latin1')
}

/** The parser assumes UTF-8 where no part names a charset, and cannot read a file saved as UTF-16. */
function withKnownCharset({ bytes, charset, options }: Source): Buffer {
  if (charset?.startsWith('utf-16')) return Buffer.from(decodeText(bytes, charset))
  if (isUtf8(bytes)) return bytes
  const namesCharset = /charset\s*=/i.test(bytes.toString('latin1'))
  return namesCharset ? bytes : Buffer.from(decodeText(bytes, undefined, options.charset))
}

/** Reads MHTML as its first page, without the styles, pictures and frames that come with it. */
async function readSavedPage(source: Source, mail: Email): Promise<Content | undefined> {
  // The parser gives the bytes only of types that it does not know, and the page may name its charset.
  const unknownType = 'application/x-saved-page'
  const pageType = /^content-type:\s*text\/html(.*(?:\r?\n[ \t].*)*)/im
  const text = source.bytes.toString('latin1')
  const retyped = Buffer.from(text.replace(pageType, `Content-Type: ${unknownType}`), 'latin1')
  const part = (await parse(retyped)).attachments.find(({ mimeType }) => mimeType === unknownType)
  if (!part) return undefined
  // A word processor's export has no menus to leave out.
  const whole = !/^(snapshot-)?content-location:\s*https?:/im.test(text)
  const page = readPage({
    ...source,
    bytes: Buffer.from(part.content as ArrayBuffer),
    charset: charsetOf(pageType.exec(text)?.[1]),
    options: { ...source.options, whole },
  })
  return { ...page, title: page.title || mail.subject, mimeType: 'multipart/related' }
}

const isSignature = (type: string) => /(pkcs7|pgp)-signature$/.test(type)

/** Only a message in parts marks its end. */
function isCutShort(bytes: Buffer, type: string): boolean {
  const [, quoted, bare] = /^multipart\/.*\bboundary=(?:"([^"]+)"|([^\s;]+))/is.exec(type) ?? []
  const boundary = quoted ?? bare
  return boundary !== undefined && bytes.lastIndexOf(`--${boundary}--`) < 0
}

function formatAddresses(addresses: Address[] = []): string[] {
  return addresses
    .flatMap((entry) => entry.group ?? entry)
    .map(({ name, address }) => formatAddress(name, address))
}
