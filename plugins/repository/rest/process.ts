import { type AclLevel, type Item, type Outcome, PermanentError, type QueueCall } from 'trawld/sdk'
import { type AttachmentData, download, linkTo } from './attachments.ts'
import { digest } from './digest.ts'
import { documentOf } from './document.ts'
import type { Known } from './entries.ts'
import type { EntryFinder } from './finder.ts'
import type { Large } from './seed.ts'
import type { Source } from './source.ts'

const NO_ONE: AclLevel[] = [{ allow: [] }]

async function outcomeOf(source: Source, item: Item, known: Known): Promise<Outcome> {
  const { content, acl, version, fault = '' } = known
  if (known.isShut) return { status: 'failed', reason: fault, acl: NO_ONE, links: [] }
  item.declareAcl(acl)
  const attachments = (await source.reader.attachments?.list(known.attached ?? [])) ?? []
  const links = attachments.map((attachment) =>
    linkTo({ attachment, parent: item.id, acl }, version),
  )
  if (!content || fault) {
    if (item.hadLinks) return { status: 'failed', reason: fault, acl, links }
    throw new PermanentError(fault)
  }
  const document = { ...documentOf(content, source.options.document.format), acl }
  if (document.text || document.title) return { status: 'ok', document, version, links }
  return { status: 'skipped', reason: 'it has no title and no text', version, links }
}

/** What the listing says of an item whose entry was too large to carry, or that was only named. */
async function lookUp({ reader }: Source, finder: EntryFinder, item: Item, { signal }: QueueCall) {
  const { large }: Partial<Large> = item.data ?? {}
  const isCurrent = (entry: unknown) => digest(reader.ofEntry(entry)) === large
  const entry = await finder.find(item.id, isCurrent, signal)
  if (entry) return reader.ofEntry(entry)
  // One pass is no proof that it has gone.
  if (large || item.indexed) throw new PermanentError('the listing no longer has it')
  return undefined
}

export async function processItem(
  source: Source,
  finder: EntryFinder,
  item: Item,
  call: QueueCall,
): Promise<Outcome> {
  const { api, reader } = source
  if (item.data?.attachment) {
    const data: AttachmentData = item.data
    item.declareAcl(data.acl)
    return download(api, data)
  }
  const isCarried = item.data && !item.data.large
  const listed: Known | undefined = isCarried ? item.data : await lookUp(source, finder, item, call)
  if (!listed) return { status: 'gone', reason: 'the listing does not have it' }
  const { request, version, fault } = listed
  if (!request || fault) return outcomeOf(source, item, listed)

  if (reader.trustsListedAcl) item.declareAcl(listed.acl)
  const reply = await api.find(request)
  // A wrong `item.path` answers 404 too, so the listing must agree that the item has gone.
  if (reply === undefined) {
    if (!(await finder.find(item.id, () => true, call.signal))) return { status: 'gone' }
    throw new PermanentError(`item.path: ${request} is not found, though the item is listed`)
  }
  return outcomeOf(source, item, { ...reader.ofReply(reply), version })
}
