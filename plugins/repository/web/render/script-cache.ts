import { header, type Reply } from 'trawld/sdk/http'

const MAX_BYTES = 64_000_000
/** A continuous run must come to see a site's new release. */
const FRESH_SECONDS = 600

function isShared(reply: Reply): boolean {
  const variesByPage = /\*|cookie|referer/i.test(`${reply.headers.vary}`)
  const forbids = /no-store/i.test(header(reply, 'cache-control') ?? '')
  return reply.status === 200 && !variesByPage && !forbids && !reply.headers['set-cookie']
}

/** The scripts that a site's pages share, so that a runner downloads each once. */
export class ScriptCache {
  /** Least recently used first. */
  private readonly copies = new Map<string, { reply: Reply; expires: number }>()
  private readonly downloads = new Map<string, Promise<unknown>>()
  private bytes = 0

  async get({ href }: URL, download: () => Promise<Reply>): Promise<Reply> {
    // That download may fail for its own page's reasons, so only its success is shared.
    if (this.downloads.has(href)) await this.downloads.get(href)
    const copy = this.remove(href)
    if (copy && copy.expires > Date.now()) return this.keep(href, copy.reply, copy.expires)

    const downloading = download().then((reply) => {
      if (!isShared(reply)) return reply
      // The tab then keeps it too, compiled.
      reply.headers['cache-control'] = `max-age=${FRESH_SECONDS}`
      return this.keep(href, reply, Date.now() + FRESH_SECONDS * 1000)
    })
    const forget = () => this.downloads.delete(href)
    this.downloads.set(href, downloading.then(forget, forget))
    return downloading
  }

  private keep(href: string, reply: Reply, expires: number): Reply {
    this.remove(href)
    this.copies.set(href, { reply, expires })
    this.bytes += reply.body.length
    for (const oldest of this.copies.keys()) {
      if (this.bytes <= MAX_BYTES) break
      this.remove(oldest)
    }
    return reply
  }

  private remove(href: string) {
    const copy = this.copies.get(href)
    this.copies.delete(href)
    this.bytes -= copy?.reply.body.length ?? 0
    return copy
  }
}
