import {
  type AclLevel,
  type Api,
  type ItemSpec,
  type Json,
  type Outcome,
  PermanentError,
} from 'trawld/sdk'
import { downloadAttachment } from 'trawld/sdk/content'
import { secretParameters } from 'trawld/sdk/http'
import { digest } from './digest.ts'
import { linkOf, resolve } from './document.ts'
import type { Options } from './options.ts'
import { Path } from './path.ts'
import { Template, templateOf } from './template.ts'

/** An attachment, as its item lists it. */
export interface Attachment {
  id: string
  download: string
  url: string
  title?: string
  version?: string
}

/** An item's attachments, or the request that lists them. */
export type Attached = Attachment[] | string

/** What an item carries down to an attachment. */
export interface AttachmentData {
  attachment: Attachment
  parent: string
  acl?: AclLevel[]
}

/** A download's address may be signed, or hold the API's token, and readers are shown a `url`. */
function withoutSecrets(address: string): string {
  const url = new URL(address)
  for (const { name } of secretParameters(address)) url.searchParams.delete(name)
  return url.href
}

/** Lists the files of items. */
export class Attachments {
  readonly #path?: Template
  readonly #items: Path
  readonly #read: (entry: unknown) => Attachment

  constructor(
    private readonly api: Api,
    options: NonNullable<Options['attachments']>,
    base: string,
  ) {
    this.#path = templateOf('attachments.path', options.path)
    this.#items = new Path('attachments.items', options.items)
    const id = new Template('attachments.id', options.id)
    const download = new Template('attachments.download', options.download)
    const url = templateOf('attachments.url', options.url)
    const title = templateOf('attachments.title', options.title)
    const version = templateOf('attachments.version', options.version)
    this.#read = (entry) => {
      const address = resolve(download.address(entry), base)
      return {
        id: id.required(entry),
        download: address,
        url: linkOf(url, entry, base) ?? withoutSecrets(address),
        title: title?.text(entry),
        version: version?.text(entry),
      }
    }
  }

  of(item: unknown): Attached {
    return this.#path?.address(item) ?? this.#entriesIn(item)
  }

  async list(attached: Attached): Promise<Attachment[]> {
    if (typeof attached !== 'string') return attached
    const all: Attachment[] = []
    for await (const page of this.api.pages(attached)) all.push(...this.#entriesIn(page))
    return all
  }

  #entriesIn(json: unknown): Attachment[] {
    return this.#items.read(json) === null ? [] : this.#items.list(json).map(this.#read)
  }
}

export function linkTo(data: AttachmentData, parentVersion: string | undefined): ItemSpec {
  const version = data.attachment.version ?? parentVersion
  return {
    id: `${data.parent}/attachments/${data.attachment.id}`,
    version: version && digest(version),
    data: data as unknown as Json,
  }
}

export async function download(
  api: Api,
  { attachment, parent, acl }: AttachmentData,
): Promise<Outcome> {
  const { title, url } = attachment
  const document = { title, url, fields: { parent }, acl }
  const outcome = await downloadAttachment(api, attachment.download, document)
  if (outcome.status !== 'gone') return outcome
  // A wrong or expired address answers 404 too, so only its item can say that it has gone.
  const error = new PermanentError(
    'attachments.download: it is not found, though its item lists it',
  )
  throw Object.assign(error, { code: outcome.code })
}
