import type { Item, Outcome } from 'trawld/sdk'
import type { CredentialScreen, HtmlOptions } from 'trawld/sdk/content'
import { isPermanentRedirect, type Reply } from 'trawld/sdk/http'
import {
  assertWhole,
  isEmpty,
  isSignInPage,
  mayBeText,
  outcomeForRefusal,
  outcomeForStatus,
  type ReadReply,
  type Revalidator,
  type Robots,
  readReply,
  StatusError,
} from 'trawld/sdk/web'
import { digest, documentOf, type Entry } from './entries.ts'

/** More pages than this that show one `noindex` text are taken for an outage. */
const MAX_ALIKE = 3
const MAX_REMEMBERED_TEXTS = 1000

/** An entry that stands in for its page has no version. */
const holdsPage = (item: Item) => item.version !== undefined

/** What is wrong with a response that gives no page, and proves nothing about it. */
function faultOf(reply: Reply, content: ReadReply | undefined): string | undefined {
  if (reply.status >= 300) return 'which leads to no page'
  if (isEmpty(reply)) return 'with nothing in it'
  if (!content || content.document.text === '') return 'with no text'
  return isSignInPage(content.page) ? 'with a sign-in form' : undefined
}

/** Fetches the pages that entries link to. */
export class LinkedPages {
  /** The first few items that showed each `noindex` text, by its digest. */
  private readonly showing = new Map<string, Set<string>>()

  constructor(
    private readonly revalidator: Revalidator,
    private readonly robots: Robots,
    private readonly screen: CredentialScreen,
    private readonly options: HtmlOptions,
  ) {}

  /** The entry with its page's content; or as it is, where that page is not to be had. */
  async process(item: Item, entry: Entry, signal: AbortSignal): Promise<Outcome> {
    const outcome = await this.fetch(item, entry, signal).catch((error) => {
      return outcomeForRefusal(error, { indexed: holdsPage(item) })
    })
    const hasPage = outcome?.status === 'ok' || outcome?.status === 'unchanged'
    return hasPage ? outcome : { status: 'ok', document: documentOf(entry) }
  }

  private async fetch(item: Item, entry: Entry, signal: AbortSignal): Promise<Outcome | undefined> {
    const isAllowed = async (url: URL) => !(await this.robots.admit(url, item.attempt))
    const url = entry.url ? new URL(entry.url) : undefined
    if (!url || !(await isAllowed(url))) return undefined

    // The document draws on both the entry and the page, and so does its version.
    const prefix = `${digest(entry)} `
    const known = item.version?.startsWith(prefix) ? item.version.slice(prefix.length) : undefined
    const request = { signal, wants: mayBeText }
    const { reply, unchanged, version } = await this.revalidator.follow(
      url,
      known,
      request,
      isAllowed,
    )
    if (unchanged) return { status: 'unchanged', code: reply.status }
    if (reply.status >= 400) return outcomeForStatus(reply, { indexed: holdsPage(item) })
    // It has moved to where robots.txt forbids.
    if (isPermanentRedirect(reply)) return undefined
    assertWhole(reply)

    const content = mayBeText(reply) ? readReply(reply, this.options) : undefined
    const fault = faultOf(reply, content) ?? this.outageIn(content, item)
    if (fault && holdsPage(item)) throw new StatusError(reply, fault)
    if (fault || !content || content.noindex) return undefined
    if (!content.page && this.screen.byReply(reply)) return undefined

    const page = content.document
    const document = {
      ...page,
      url: documentOf(entry).url,
      title: entry.title ?? page.title,
      modified: entry.modified ?? page.modified,
      fields: { ...entry.fields, ...page.fields },
    }
    return { status: 'ok', document, version: prefix + version, code: reply.status }
  }

  /** The daemon cannot see this outage, since each page would be replaced by its entry's own text. */
  private outageIn(content: ReadReply | undefined, item: Item): string | undefined {
    if (!content?.noindex || !content.page) return undefined
    if (this.showing.size >= MAX_REMEMBERED_TEXTS) this.showing.clear()
    const text = digest(content.page.text)
    const ids = this.showing.get(text) ?? new Set()
    if (ids.size < MAX_ALIKE) this.showing.set(text, ids.add(item.id))
    return ids.has(item.id) ? undefined : 'with the same noindex text as other pages'
  }
}
