import { hash } from 'node:crypto'
import type {
  ApiJson,
  ApiResponse,
  CountedPaging,
  Paging,
  RequestOptions,
  Selector,
} from '../../api.ts'
import { PermanentError } from '../../errors.ts'
import { linkTarget } from '../link-header.ts'

const MAX_STEPS_BACK = 50
const MAX_ERROR_LENGTH = 200
/** The usual keys for the way to the next page, and for a flag that says that there is one. */
const NEXT_KEY = /^(@?odata\.)?next[_-]?(page[_-]?)?(token|cursor|url|link)?$/i
const MORE_KEY = /^has[_-]?(more|next([_-]?page)?)$/i
const MAX_KEY_DEPTH = 3

/** A request for one page. */
export interface PageRequest {
  path: string
  options: RequestOptions
}

function select(page: ApiJson, selector: Selector | undefined): unknown {
  if (typeof selector === 'function') return selector(page)
  if (selector === undefined) return page
  // A key may have dots of its own, as `@odata.nextLink` does.
  return page?.[selector] ?? selector.split('.').reduce((value, key) => value?.[key], page)
}

const isAbsent = (value: unknown) =>
  value === undefined || value === null || value === '' || value === false

const hasContent = (value: unknown) =>
  typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value)

/** The values in a page that are neither objects nor in a list, with their dotted paths. */
function scalarsIn(
  object: unknown,
  above: string[] = [],
): { key: string; path: string; value: unknown }[] {
  const isObject = typeof object === 'object' && object !== null && !Array.isArray(object)
  if (!isObject || above.length >= MAX_KEY_DEPTH) return []
  return Object.entries(object).flatMap(([key, value]) => {
    const keys = [...above, key]
    return typeof value === 'object' ? scalarsIn(value, keys) : { key, path: keys.join('.'), value }
  })
}

/** The path of a key which says that another page follows, if there is one. */
function signOfMore(page: ApiJson): string | undefined {
  const scalars = scalarsIn(page)
  const flag = scalars.find(({ key }) => MORE_KEY.test(key))
  // The flag outranks a cursor, which a last page may give for later changes.
  if (flag) return flag.value === true ? flag.path : undefined
  return scalars.find(({ key, value }) => NEXT_KEY.test(key) && value)?.path
}

function withParameters({ path, options }: PageRequest, values: object): PageRequest {
  const place = options.json === undefined ? 'query' : 'json'
  return { path, options: { ...options, [place]: { ...Object(options[place]), ...values } } }
}

/** Follows one listing from page to page. One that goes wrong throws, since a short listing would delete. */
export class Pager {
  readonly #seen = new Set<string>()
  #offset = 0
  #total?: number
  #pageSize = 0
  #reached = 0
  #furthest = 0
  #stepsBack = 0

  constructor(
    private readonly first: PageRequest,
    private readonly paging: Paging | undefined,
  ) {}

  /** The request for the page after this one, if there is one. */
  after(response: ApiResponse, page: ApiJson): PageRequest | undefined {
    const { first, paging } = this
    this.#refuseError(page)
    if (paging && 'offset' in paging) return this.#afterOffset(page, paging)
    if (paging && 'page' in paging) return this.#afterNumber(page, paging)
    if (paging && 'cursor' in paging) {
      const cursor = this.#selectNext(page, paging.cursor)
      if (isAbsent(cursor)) return undefined
      this.#refuseRepeat(cursor)
      return this.#afterCursor(cursor, paging.param)
    }
    const next = paging
      ? this.#selectNext(page, paging.next)
      : linkTarget(response.headers.get('link'), 'next')
    if (isAbsent(next)) return undefined
    this.#refuseRepeat(next)
    const path = new URL(String(next), response.url).href
    return { path, options: { ...first.options, query: undefined } }
  }

  /**
   * Many APIs leave the key out of their last page, so its absence alone is no error. But a selector
   * that has matched no page, on one that says there is more, is misspelt.
   */
  #selectNext(page: ApiJson, selector: Selector): unknown {
    const value = select(page, selector)
    const isFirstPage = this.#seen.size === 0
    if (value !== undefined || !isFirstPage) return value
    const sign = signOfMore(page)
    if (!sign) return undefined
    const lack =
      typeof selector === 'string' ? `no \`${selector}\`` : 'a `paging` that matches nothing'
    throw this.#fault(`has ${lack}, though \`${sign}\` says that there is more`)
  }

  /** Some APIs, such as MediaWiki's, give all the parameters of the next request together. */
  #afterCursor(cursor: unknown, param: string | undefined): PageRequest {
    if (param !== undefined) return withParameters(this.first, { [param]: cursor })
    if (typeof cursor !== 'object') throw this.#fault('has a `cursor` that needs a `param`')
    return withParameters(this.first, { ...cursor })
  }

  #afterOffset(page: ApiJson, paging: Extract<Paging, { offset: string }>) {
    if (!this.#advance(page, paging, false)) return undefined
    return withParameters(this.first, { [paging.offset]: this.#offset })
  }

  #afterNumber(page: ApiJson, paging: Extract<Paging, { page: string }>) {
    if (!this.#advance(page, paging, true)) return undefined
    const { json, query } = this.first.options
    const inPath = new URLSearchParams(/\?([^#]*)/.exec(this.first.path)?.[1]).get(paging.page)
    const start = Number(Object(json)[paging.page] ?? query?.[paging.page] ?? inPath ?? 1)
    return withParameters(this.first, { [paging.page]: start + this.#offset / this.#pageSize })
  }

  /** Moves the offset on, by whole pages if they are numbered. Returns whether there is more. */
  #advance(page: ApiJson, paging: CountedPaging, isNumbered: boolean): boolean {
    const items = select(page, paging.items)
    if (!Array.isArray(items)) throw this.#fault('has a page with no list at `items`')
    const total =
      paging.total === undefined ? undefined : Number(select(page, paging.total) ?? Number.NaN)
    if (Number.isNaN(total)) throw this.#fault('has a page with no number at `total`')
    this.#pageSize ||= items.length
    // Entries that were removed from earlier pages have moved others back past this one's start.
    const removed = Math.max((this.#total ?? 0) - (total ?? 0), 0)
    this.#total = total
    if (removed > 0) {
      this.#refuseStandstill()
      const back = isNumbered ? Math.ceil(removed / this.#pageSize) * this.#pageSize : removed
      this.#offset = Math.max(this.#offset - back, 0)
      this.#seen.clear()
      return true
    }
    // A numbered page may be short, so an empty one says nothing of how many came before it.
    const reached = isNumbered && items.length === 0 ? this.#reached : this.#offset + items.length
    this.#reached = reached
    if (total === undefined ? items.length === 0 : reached >= total) return false
    if (items.length === 0) throw this.#fault(`ended after ${reached} of ${total} entries`)
    this.#refuseRepeat(items)
    this.#offset += isNumbered ? this.#pageSize : items.length
    return true
  }

  /** MediaWiki, Slack and GraphQL report errors with status 200. Such a page would pass for the last. */
  #refuseError(page: ApiJson): void {
    // `errors` may also be what is listed, and then its entries have ids.
    const [first] = Array.isArray(page?.errors) ? page.errors : []
    const error = [page?.error, first?.id === undefined && first?.message].find(hasContent)
    if (!error) return
    const quoted = JSON.stringify(error).slice(0, MAX_ERROR_LENGTH)
    throw this.#fault(`has a page with an error: ${quoted}`)
  }

  /** A total that wavers, as those of two replicas do, would have the same pages read for ever. */
  #refuseStandstill(): void {
    this.#stepsBack = this.#offset > this.#furthest ? 0 : this.#stepsBack + 1
    this.#furthest = Math.max(this.#furthest, this.#offset)
    if (this.#stepsBack > MAX_STEPS_BACK) throw this.#fault('has a `total` that keeps changing')
  }

  #refuseRepeat(mark: unknown): void {
    const digest = hash('sha1', JSON.stringify(mark))
    if (this.#seen.has(digest)) throw this.#fault('repeats a page; check how it is paged')
    this.#seen.add(digest)
  }

  #fault(what: string): Error {
    return new PermanentError(`the listing at ${this.first.path.replace(/\?.*/s, '')} ${what}`)
  }
}
