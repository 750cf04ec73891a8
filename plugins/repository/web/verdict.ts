import type { Dependency, Item, ItemInput, Outcome } from 'trawld/sdk'
import { LEADS_ON, leadTo } from './redirects.ts'
import type { Scope } from './scope.ts'
import { shownByPage } from './shown.ts'
import { repeatsItsName } from './spellings.ts'
import type { Visit } from './visit.ts'

/** A visit that gave content. */
export type Read = Visit & Required<Pick<Visit, 'content'>>

/** How a page stands to the URLs that may have the same content. */
export interface Verdict {
  /** The document that makes this page a duplicate. */
  original?: URL
  /** The canonical URL, if it is a document. It is crawled even if no link leads there. */
  canonical?: URL
  dependsOn: Dependency[]
  /** The canonical URL gave no document of its own, and only asking again shows when it does. */
  isProvisional?: boolean
}

function linksOf(
  { original, canonical }: Verdict,
  item: Item,
  links: string[],
  scope: Scope,
): ItemInput[] {
  if (canonical) {
    return [leadTo(canonical, item, scope), ...links.filter((id) => id !== canonical.href)]
  }
  // Relative links differ between spellings, so a duplicate's count too, unless they only go deeper.
  return original && repeatsItsName(new URL(item.id), original) ? [] : links
}

/** The outcome for a page that is a document, unless it is a duplicate. */
export function outcomeFor(
  verdict: Verdict,
  item: Item,
  page: Read,
  ids: string[],
  scope: Scope,
): Outcome {
  const { original, dependsOn, isProvisional } = verdict
  const { document } = page.content
  const version = isProvisional ? undefined : page.content.version
  const links = linksOf(verdict, item, ids, scope)
  if (!original) return { status: 'ok', document, links, version, dependsOn }
  return {
    status: 'skipped',
    reason: `it is a duplicate of ${original.href}`,
    links,
    version: version ?? LEADS_ON,
    dependsOn,
    shown: shownByPage(page),
  }
}
