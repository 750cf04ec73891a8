import { decompressRTF } from '@kenjiuno/decompressrtf'
import { SkipDocument } from 'trawld/sdk'
import { decodeMarkup, decodeText } from 'trawld/sdk/content'
import { Members, memberOf } from '../members.ts'
import { type Content, corrupt, encrypted, type Source, type Storage, spend } from '../reader.ts'
import { charsetOfCodePage } from './code-pages.ts'
import { EmbeddedFiles } from './embedded.ts'
import { formatAddress, writeBody } from './message-body.ts'

/** The ids of properties, from [MS-OXPROPS]. */
const ids = {
  messageClass: '001a',
  subject: '0037',
  sent: '0039',
  recipientType: '0c15',
  senderName: '0c1a',
  senderAddress: '0c1f',
  received: '0e06',
  body: '1000',
  rtfBody: '1009',
  htmlBody: '1013',
  displayName: '3001',
  address: '3003',
  attachmentData: '3701',
  shortFileName: '3704',
  fileName: '3707',
  mimeType: '370e',
  smtpAddress: '39fe',
  internetCodePage: '3fde',
  codePage: '3ffd',
  senderSmtpAddress: '5d01',
}
const recipientTypes = { to: 1, cc: 2 }
/** The high bits are flags of a message that is sent again. */
const RECIPIENT_KIND = 0xf
/** How many bytes come before the list of fixed-size properties, as [MS-OXMSG] has it. */
const headerSizes = { message: 32, attachedMessage: 24, other: 8 }
const MAX_MESSAGE_DEPTH = 4
/** Windows counts time from 1601. */
const EPOCH = Date.UTC(1601, 0, 1)

type Properties = ReturnType<typeof propertiesOf>

function propertiesOf(storage: Storage, headerSize: number, source: Source, inherited?: string) {
  const list = storage.stream('__properties_version1.0') ?? Buffer.alloc(0)
  const fixed = new Map<number, Buffer>()
  for (let at = headerSize; at + 16 <= list.length; at += 16) {
    fixed.set(list.readUInt16LE(at + 2), list.subarray(at + 8, at + 16))
  }
  const value = (id: string) => fixed.get(Number.parseInt(id, 16))
  const number = (id: string) => value(id)?.readUInt32LE(0)
  const bytes = (id: string, type = '0102') => storage.stream(`__substg1.0_${id}${type}`)
  const codePage = number(ids.codePage)
  const charset = codePage ? charsetOfCodePage(codePage) : inherited
  function text(id: string): string | undefined {
    const narrow = bytes(id, '001e')
    // The detector would take text that ends in a zero for binary data.
    const ended = narrow?.at(-1) === 0 ? narrow.subarray(0, -1) : narrow
    if (ended) return decodeText(ended, charset, source.options.charset)
    return bytes(id, '001f')?.toString('utf16le').replaceAll('\0', '')
  }
  return { storage, charset, value, number, bytes, text }
}

/** Reads a message, note or task that Outlook saved. */
export async function readMsg(storage: Storage, source: Source, depth = 0): Promise<Content> {
  if (depth > MAX_MESSAGE_DEPTH) {
    throw new SkipDocument(`messages nest more than ${MAX_MESSAGE_DEPTH} levels deep`)
  }
  const headerSize = depth > 0 ? headerSizes.attachedMessage : headerSizes.message
  const message = propertiesOf(storage, headerSize, source)
  if (/^IPM\.Note\.(SMIME|rpmsg.*)$/i.test(message.text(ids.messageClass) ?? '')) throw encrypted()
  const childrenOf = (prefix: string) =>
    storage.names
      .flatMap((name) => (name.startsWith(prefix) && storage.storage(name)) || [])
      .map((child) => propertiesOf(child, headerSizes.other, source, message.charset))

  const members = new Members(source)
  const attachments = childrenOf('__attach_')
  // A signed message has all its parts in one attachment, as MIME ([MS-OXOSMIME] 2.1.3.1).
  const isSigned = /\.SMIME\.MultipartSigned$/i.test(message.text(ids.messageClass) ?? '')
  const signed = isSigned ? attachments[0]?.bytes(ids.attachmentData) : undefined
  if (signed) await appendBody(members, source, () => signed, 'multipart/signed')
  else {
    await addBody(members, message, source)
    for (const attachment of attachments) await addAttachment(members, attachment, source, depth)
  }

  const recipients = childrenOf('__recip_')
  const addressed = (type: number) =>
    recipients
      .filter(({ number }) => ((number(ids.recipientType) ?? 0) & RECIPIENT_KIND) === type)
      .map(({ text }) =>
        mailAddress(text(ids.displayName), text(ids.smtpAddress) ?? text(ids.address)),
      )
  const { text } = message
  const sent = (message.value(ids.sent) ?? message.value(ids.received))?.readBigUInt64LE(0)
  return {
    ...members.finish(),
    title: text(ids.subject),
    fields: {
      author: mailAddress(
        text(ids.senderName),
        text(ids.senderSmtpAddress) ?? text(ids.senderAddress),
      ),
      to: addressed(recipientTypes.to),
      cc: addressed(recipientTypes.cc),
      date: sent ? new Date(EPOCH + Number(sent / 10_000n)).toISOString() : undefined,
      attachments: attachments.flatMap((attachment) => fileNameOf(attachment) || []),
    },
    mimeType: 'application/vnd.ms-outlook',
  }
}

/** Exchange gives its own users a directory path, which is of no use to a reader. */
const mailAddress = (name?: string, address?: string) =>
  formatAddress(name, address?.includes('@') ? address : '')

const fileNameOf = ({ text }: Properties) => text(ids.fileName) || text(ids.shortFileName) || ''

async function addBody(members: Members, message: Properties, source: Source): Promise<void> {
  const plain = message.text(ids.body)
  const htmlBytes = message.bytes(ids.htmlBody)
  const charset = charsetOfCodePage(message.number(ids.internetCodePage))
  const html = htmlBytes ? decodeMarkup(htmlBytes, charset) : message.text(ids.htmlBody)
  const rtf = plain?.trim() || html ? undefined : message.bytes(ids.rtfBody)
  if (!rtf) return writeBody(members.prose, plain, html)
  await appendBody(members, source, () => unpackRtf(rtf, source))
}

async function appendBody(
  members: Members,
  source: Source,
  load: () => Buffer,
  declaredType?: string,
) {
  const read = async () => source.readAttachment({ bytes: load(), name: '', declaredType })
  const content = await members.attempt('the body', read)
  if (content) members.prose.append(content)
}

function unpackRtf(packed: Buffer, source: Source): Buffer {
  // The library reads as far as the first field says, and holds each byte as a number.
  if (packed.length < 16 || packed.readUInt32LE(0) > packed.length) throw corrupt('it is cut short')
  spend(source, packed.length * 64)
  try {
    return Buffer.from(decompressRTF([...packed]))
  } catch (error) {
    throw corrupt((error as Error).message)
  }
}

async function addAttachment(members: Members, file: Properties, source: Source, depth: number) {
  const name = fileNameOf(file)
  const bytes = file.bytes(ids.attachmentData)
  if (bytes) return members.add(memberOf({ bytes, name, declaredType: file.text(ids.mimeType) }))

  const inner = file.storage.storage(`__substg1.0_${ids.attachmentData}000d`)
  if (!inner) return
  if (!inner.names.includes('__properties_version1.0')) {
    return new EmbeddedFiles(source, members.prose, members).addStorage(() => inner)
  }
  const read = () => readMsg(inner, source, depth + 1)
  const content = await members.attempt(name || 'an attached message', read)
  if (content) members.append(content.title || name || 'Attachment', content)
}
