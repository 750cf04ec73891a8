import PostalMime, { type Address, type Attachment } from 'postal-mime'
import { SkipDocument } from 'trawld/sdk'
import { credentialKind, readHtml } from 'trawld/sdk/content'
import { Prose } from '../prose.ts'
import { type Content, CorruptFile, corrupt, encrypted, maxDepth, type Source } from '../reader.ts'

export async function read(source: Source): Promise<Content> {
  const settings = { maxNestingDepth: maxDepth, forceRfc822Attachments: true }
  const mail = await PostalMime.parse(source.bytes, settings).catch((error: Error) => {
    throw corrupt(error.message)
  })
  const type = mail.headers.find(({ key }) => key === 'content-type')?.value ?? ''
  if (/^multipart\/encrypted|enveloped-data/i.test(type)) throw encrypted()
  if (isCutShort(source.bytes, type)) throw corrupt('the message ends before its last part does')

  const prose = new Prose(source.options.maxSize)
  prose.paragraph(mail.text?.trim() || readHtml(mail.html ?? '', { whole: true }).text)
  for (const attachment of mail.attachments) {
    const content = await readAttachment(attachment, source)
    if (!content?.text) continue
    prose.paragraph(attachment.filename ?? content.title ?? 'Attachment', 1)
    prose.append(content)
  }
  return {
    title: mail.subject,
    text: prose.finish().replace(/\r\n?/g, '\n'),
    fields: {
      author: spell(mail.from ? [mail.from] : []).join(', '),
      to: spell(mail.to),
      cc: spell(mail.cc),
      date: Number.isNaN(Date.parse(mail.date ?? '')) ? undefined : mail.date,
      attachments: mail.attachments.flatMap(({ filename }) => filename ?? []),
    },
  }
}

/** Only a message in parts marks its end. */
function isCutShort(bytes: Buffer, type: string): boolean {
  const [, quoted, bare] = /^multipart\/.*\bboundary=(?:"([^"]+)"|([^\s;]+))/is.exec(type) ?? []
  const boundary = quoted ?? bare
  return boundary !== undefined && bytes.lastIndexOf(`--${boundary}--`) < 0
}

/** A picture, a credential, or a locked or damaged file is left out, and its message stays. */
async function readAttachment(attachment: Attachment, source: Source) {
  const bytes = Buffer.from(attachment.content as ArrayBuffer)
  const name = attachment.filename ?? ''
  if (credentialKind(name, bytes)) return undefined
  try {
    return await source.readAttachment({ bytes, name, declaredType: attachment.mimeType })
  } catch (error) {
    if (error instanceof SkipDocument || error instanceof CorruptFile) return undefined
    throw error
  }
}

function spell(addresses: Address[] = []): string[] {
  return addresses
    .flatMap((entry) => entry.group ?? entry)
    .map(({ name, address = '' }) => (name && address ? `${name} <${address}>` : name || address))
}
