import type { ItemInput } from 'trawld/sdk'
import { digestText } from '../digest.ts'
import { amend } from '../store/amend.ts'
import type { Link, LinkSet } from '../store/records.ts'
import { PAGE } from '../store/store.ts'
import type { Transaction } from '../store/transaction.ts'
import { addFormer } from '../sync/rules/links.ts'

function toLink(input: ItemInput): Link | undefined {
  if (typeof input === 'string') return input
  const { version: _version, again: _again, gone, ...link } = input
  if (gone) return undefined
  return Object.keys(link).length === 1 ? link.id : link
}

/** The links that one try of an item has enqueued. At most a page of them stays in memory. */
export class LinkWriter {
  #pages: LinkSet = []
  #open: Link[] = []
  #noted: LinkSet = []

  constructor(private readonly id: string) {}

  /** Full pages go to the store at once, named in the record's `draft` so that none is orphaned. */
  async add(tx: Transaction, inputs: ItemInput[]): Promise<void> {
    for (const input of inputs) {
      const link = toLink(input)
      if (link !== undefined) this.#open.push(link)
    }
    if (this.#open.length < PAGE) return
    while (this.#open.length >= PAGE) {
      this.#pages = this.#withPage(tx, this.#open.splice(0, PAGE))
    }
    const [record] = await tx.read([this.id])
    if (record) tx.put(amend(record, { draft: this.#pages }))
  }

  /** A try may never settle, so the links that it has given count as former ones until it does. */
  async note(tx: Transaction): Promise<void> {
    const [record] = await tx.read([this.id])
    const pages = this.#withPage(tx, this.#open)
    if (record && pages.length > 0) tx.put(addFormer(record, pages, this.#noted))
    this.#noted = pages
  }

  finish(tx: Transaction): LinkSet {
    return this.#withPage(tx, this.#open)
  }

  #withPage(tx: Transaction, links: Link[]): LinkSet {
    if (links.length === 0) return this.#pages
    const page = JSON.stringify(links)
    const key = digestText(this.id + digestText(page))
    tx.linkPages.set(key, page)
    return [...this.#pages, key]
  }
}
