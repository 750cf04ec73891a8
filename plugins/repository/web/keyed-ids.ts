import type { Item, Outcome } from 'trawld/sdk'
import { skipSensitive } from 'trawld/sdk/content'
import { isForbidden } from 'trawld/sdk/http'
import { hasMarker, StatusError, type UrlKeys } from 'trawld/sdk/web'

type Process = (item: Item) => Promise<Outcome>

/** The address with markers in every parameter that is named like one of its site's keys. */
function withCurrentKeys(href: string, keys: UrlKeys): string {
  return keys.ownedBy(new URL(href)).reduce((address, { name, marker }) => {
    return address.replace(new RegExp(`(?<=[?&]${name}=)[^&]+`), marker)
  }, href)
}

/** The page is asked for under its new id first, so that a failure there keeps the old copy. */
async function moveTo(id: string, item: Item, process: Process): Promise<Outcome> {
  if (item.indexed) {
    await process(Object.create(item, { id: { value: id }, version: { value: undefined } }))
  }
  const outcome = skipSensitive('its id holds a secret, so it has a new one')
  return { ...outcome, links: [{ id, linkType: 'redirect' }] }
}

/** Processes a page, unless its id holds a secret, as one from the API or an earlier release may. */
export async function unlessKeyed(item: Item, keys: UrlKeys, process: Process): Promise<Outcome> {
  if (keys.all.length === 0) return process(item)
  const concealed = keys.conceal(item.id)
  if (concealed !== new URL(item.id).href) return moveTo(concealed, item, process)
  try {
    return await process(item)
  } catch (error) {
    // A value that the site now refuses is the key as it was before a rotation.
    const isStale = item.indexed && error instanceof StatusError && isForbidden(error.code)
    const current = isStale && !hasMarker(item.id) ? withCurrentKeys(item.id, keys) : item.id
    if (current === item.id) throw error
    return moveTo(current, item, process)
  }
}
