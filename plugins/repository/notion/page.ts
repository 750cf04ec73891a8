import { hash } from 'node:crypto'
import type { ApiJson, Document, ItemSpec, QueueService } from 'trawld/sdk'
import { escapeMarkup } from 'trawld/sdk/content'
import type { Client } from './client.ts'
import { uploadsIn } from './files.ts'
import { markdownOf, structureOf } from './markdown.ts'
import type { Options } from './options.ts'
import { plainText, propertiesOf } from './properties.ts'

/**
 * The lock that seeding holds while it searches. The search enqueues a page with its version, which
 * spares a request if the page is unchanged, but a parent's link has no version. So that the search
 * comes first, a parent links to an item `subpages/<id>`, which waits for this and then links to the page.
 */
export const SEARCHING = 'searching'

const parentOf = ({ parent }: ApiJson) => parent[parent.type]

/** A formula, a rollup or a move may change while `last_edited_time` does not. */
export function versionOf(page: ApiJson): string | undefined {
  if (!page.last_edited_time) return undefined
  const rest = JSON.stringify([propertiesOf(page), parentOf(page)])
  return `${page.last_edited_time} ${hash('sha1', rest).slice(0, 12)}`
}

/** Reads one page's blocks and comments, and enqueues its subpages, databases and files. */
export class PageReader {
  readonly #comments: ApiJson[] = []
  #warning?: string

  constructor(
    private readonly client: Client,
    private readonly options: Options,
    private readonly queue: QueueService,
    private readonly page: ApiJson,
  ) {}

  async read(): Promise<Document> {
    const { page } = this
    await this.queue.enqueue(this.#files(page))
    if (this.options.comments !== 'none') await this.#readComments(page.id)
    const blocks = await this.#readChildren(page.id, [])
    const { title, values } = propertiesOf(page)
    const lines = values.map(([name, value]) => `${name}: ${[value].flat().join(', ')}`)
    const sections = [escapeMarkup(lines.join('\n')), markdownOf(blocks), ...this.#commentTexts()]
    const text = sections.filter(Boolean).join('\n\n')
    const parent = page.parent.workspace ? undefined : parentOf(page)
    return {
      title,
      url: page.url,
      text,
      blocks: structureOf(text, blocks),
      mimeType: 'text/markdown',
      modified: page.last_edited_time,
      fields: { ...Object.fromEntries(values), created: page.created_time, parent },
      warning: this.#warning,
    }
  }

  #commentTexts(): string[] {
    const texts = this.#comments.map(({ display_name, rich_text }) => {
      const author = display_name?.resolved_name
      return escapeMarkup((author ? `${author}: ` : '') + plainText(rich_text))
    })
    return texts.length > 0 ? ['# Comments', ...texts] : []
  }

  #files(holder: ApiJson): ItemSpec[] {
    if (!this.options.attachments) return []
    const { id: page, url } = this.page
    return uploadsIn(holder).map(({ id, name }) => ({ id, url, version: name, data: { page } }))
  }

  #links(block: ApiJson): ItemSpec[] {
    if (block.type === 'child_page') return [{ id: `subpages/${block.id}`, after: [SEARCHING] }]
    if (block.type === 'child_database') return [{ id: `databases/${block.id}` }]
    return this.#files(block)
  }

  async #readComments(id: string): Promise<void> {
    const comments = await this.client.list('comments', { block_id: id })
    this.#comments.push(...comments)
    await this.queue.enqueue(comments.flatMap((comment) => this.#files(comment)))
  }

  async #readChildren(id: string, above: string[]): Promise<ApiJson[]> {
    const blocks = await this.client.list(`blocks/${encodeURIComponent(id)}/children`)
    // Even with no links this starts the time limit afresh, which a long page needs.
    await this.queue.enqueue(blocks.flatMap((block) => this.#links(block)))
    // Subpages and databases are items of their own. The API gives nothing of an `unsupported` block.
    const own = blocks.filter(({ type }) => !/^(child_page|child_database|unsupported)$/.test(type))
    for (const block of own) {
      if (this.options.comments === 'all') await this.#readComments(block.id)
      if (block.has_children) block.children = await this.#readBelow(block, [...above, id])
    }
    return own
  }

  /** A synced block shows the children of its original, which may be on a page that is not shared. */
  async #readBelow(block: ApiJson, above: string[]): Promise<ApiJson[]> {
    const original = block.synced_block?.synced_from?.block_id
    if (!original) return this.#readChildren(block.id, above)
    if (above.includes(original)) return []
    const { found } = await this.client.find('blocks', original)
    if (found) return this.#readChildren(original, above)
    this.#warning = 'a synced block was left out; share the page that has its original'
    return []
  }
}
