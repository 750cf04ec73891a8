import type { Api, ApiJson, Paging, RequestOptions } from 'trawld/sdk'
import type { Options } from './options.ts'
import { Path } from './path.ts'
import { Template } from './template.ts'

/** Values of `changes.deleted`, as text, that mean "not deleted". An empty list gives an empty text. */
const NOT_DELETED = /^(|0|false)$/i

/** One page of a listing. */
export interface Page {
  json: ApiJson
  /** The entries of items that exist, by id. */
  entries: Map<string, ApiJson>
  deletedIds: string[]
}

function pagingOf({ paging }: Options, items: Path): Paging | undefined {
  const selector = (key: 'next' | 'cursor' | 'total') => {
    const path = paging?.[key] ? new Path(`paging.${key}`, paging[key]) : undefined
    if (!path) return undefined
    // `undefined`, unlike `null`, has the client look for a sign that an optional path is misspelt.
    return (page: ApiJson) => path.read(page) ?? (path.matches(page) ? null : undefined)
  }
  const [next, cursor] = [selector('next'), selector('cursor')]
  const counted = { items: (page: ApiJson) => items.list(page), total: selector('total') }
  if (next) return { next }
  if (cursor && paging?.param) return { cursor, param: paging.param }
  if (paging?.offset) return { offset: paging.offset, ...counted }
  return paging?.page ? { page: paging.page, ...counted } : undefined
}

/** The pages of `list`, and those of `changes`. */
export class Listing {
  readonly #id: Template
  readonly #deleted?: Path

  constructor(
    private readonly api: Api,
    private readonly options: Options,
  ) {
    const { list, changes } = options
    this.#id = new Template('list.id', list.id)
    this.#deleted = changes?.deleted ? new Path('changes.deleted', changes.deleted) : undefined
  }

  all(signal: AbortSignal): AsyncGenerator<Page> {
    const { path, query, body: json, items } = this.options.list
    return this.#pages(path, { query, json, signal }, new Path('list.items', items))
  }

  async *since(
    cursor: string | number,
    changes: NonNullable<Options['changes']>,
    signal: AbortSignal,
  ): AsyncGenerator<Page> {
    const { list } = this.options
    const { param, expired, deletedIds } = changes
    const request: RequestOptions = { expired, signal }
    if (param) {
      if (!changes.path) Object.assign(request, { query: list.query, json: list.body })
      const place = request.json ? 'json' : 'query'
      request[place] = { ...Object(request[place]), [param]: cursor }
    }
    const path = param ? (changes.path ?? list.path) : String(cursor)
    const items = new Path('changes.items', changes.items ?? list.items)
    const deleted = deletedIds ? new Template('changes.deletedIds', deletedIds) : undefined
    for await (const page of this.#pages(path, request, items)) {
      yield { ...page, deletedIds: page.deletedIds.concat(deleted?.texts(page.json) ?? []) }
    }
  }

  async *#pages(path: string, request: RequestOptions, items: Path): AsyncGenerator<Page> {
    const paging = pagingOf(this.options, items)
    for await (const json of this.api.pages(path, { ...request, paging })) {
      const page: Page = { json, entries: new Map(), deletedIds: [] }
      for (const entry of items.list(json)) {
        const id = this.#id.required(entry)
        if (this.#isDeleted(entry)) {
          page.entries.delete(id)
          page.deletedIds.push(id)
        } else page.entries.set(id, entry)
      }
      yield page
    }
  }

  /** Most APIs give the mark only to deleted entries, so the path need not match. */
  #isDeleted(entry: unknown): boolean {
    const mark = this.#deleted?.find(entry)
    return Boolean(mark && !NOT_DELETED.test(String(mark)) && this.#deleted?.matches(entry))
  }
}
