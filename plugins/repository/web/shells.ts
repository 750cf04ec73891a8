import { type Item, type Outcome, PermanentError } from 'trawld/sdk'
import type { HtmlPage } from 'trawld/sdk/content'
import type { Reply } from 'trawld/sdk/http'
import type { Options } from './options.ts'
import type { Attempt, Site } from './site.ts'
import type { Visit } from './visit.ts'

/** A refresh that comes later than this leaves time to read the page, which then is a document. */
export const MAX_REDIRECT_SECONDS = 5

/** Why a shell's content was not read. */
export interface Unread {
  reason: string
  /** Set unless it is the user's choice, since the content may well be there. */
  keepsCopy: boolean
}

/** Whether a page is not to be taken as it was served. */
export function needsScripts(page: HtmlPage | undefined, { render }: Options): boolean {
  if (!page || !(page.isShell || render === 'always')) return false
  return !page.refresh || page.refresh.seconds > MAX_REDIRECT_SECONDS
}

/** Renders a page, or says why it was not. */
export async function withScripts(
  site: Site,
  reply: Reply,
  content: NonNullable<Visit['content']>,
  call: Attempt,
): Promise<Visit> {
  const page = content.page as HtmlPage
  const unversioned = { ...content, version: undefined }
  if (site.options.render === 'never') {
    const { hasProse } = await import('./render/placeholders.ts')
    if (hasProse(page.text)) return { reply, content }
    const reason = 'it needs scripts, which render: never does not run; set render: auto to read it'
    return { reply, content: unversioned, unread: { reason, keepsCopy: false } }
  }
  const { NoBrowserError } = await import('./render/executable.ts')
  try {
    return await (await site.renderer()).render({ reply, page }, call)
  } catch (error) {
    if (!(error instanceof NoBrowserError)) throw error
    const reason = `it needs scripts, but ${error.message}`
    return { reply, content: unversioned, unread: { reason, keepsCopy: true } }
  }
}

/** Amends the outcome of a page for what its scripts did not give. */
export function allowingForScripts(
  outcome: Outcome,
  { unread, warning, content }: Visit,
  item: Item,
  site: Site,
): Outcome {
  if (!unread) return warning ? { ...outcome, warning } : outcome
  if (site.options.obeyRobots && content?.noindex) return outcome
  const { reason, keepsCopy } = unread
  if (keepsCopy && (item.indexed || site.scope.seeds.has(item.id))) throw new PermanentError(reason)
  const { links, code } = outcome
  return { status: 'skipped', reason, warning: reason, shown: content?.page?.text, links, code }
}
