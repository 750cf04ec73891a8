import type { PluginState } from '../context.ts'
import { RetryLater } from '../errors.ts'
import type { HttpClient } from '../http/client.ts'
import type { HttpRequest, Reply, ReplyHead } from '../http/exchange.ts'
import { conditionsFor, confirms, type Validator, validatorIn, versionOf } from './versions.ts'

const MAX_GROUPS = 10_000

/** A response, and how it stands to the version that was known. */
export interface Revalidation {
  reply: Reply
  unchanged?: boolean
  /** Set for a success that has changed. */
  version?: string
}

type Send = (changes?: Partial<HttpRequest>) => Promise<Reply>

/** The addresses whose 304s are likely to be alike. */
function groupOf(url: URL, { kind, rules }: Validator): string {
  return `${url.origin} by ${kind}${rules && ' with rules'}`
}

function fresh(reply: Reply): Revalidation {
  return { reply, version: reply.status < 300 ? versionOf(reply) : undefined }
}

/**
 * Downloads what has changed. A 304 is believed only if its own headers confirm the known copy.
 * Where a server's 304s say too little for that, HEAD takes the place of the conditional GET, so
 * an unchanged page still costs one request.
 */
export class Revalidator {
  /** By group. It is also kept in the state, or a site of one page would be asked twice a run. */
  private readonly needsHead = new Map<string, Promise<boolean | undefined>>()
  private readonly refusesHead = new Set<string>()

  constructor(
    private readonly client: HttpClient,
    private readonly state: PluginState,
  ) {}

  /** Like the client's `follow`, for a URL whose copy may be at `version`. */
  async follow(
    url: URL,
    version: string | undefined,
    request: HttpRequest,
    mayFollow?: Parameters<HttpClient['follow']>[2],
  ): Promise<Revalidation> {
    const send: Send = (changes) => this.client.follow(url, { ...request, ...changes }, mayFollow)
    const known = validatorIn(version)
    if (!known) {
      const result = fresh(await send())
      return version && result.version === version ? { ...result, unchanged: true } : result
    }

    const group = groupOf(url, known)
    const needsHead = await this.recall(group)
    if (!needsHead) {
      const reply = await send({ headers: { ...request.headers, ...conditionsFor(version) } })
      // A server that ignores conditions may well have careless validators, so its body is read.
      if (reply.status !== 304) return fresh(reply)
      if (confirms(reply, known)) return { reply, unchanged: true }
    }
    const result = await this.compare(group, known, request, send)
    if (result.unchanged && !needsHead) await this.remember(group)
    return result
  }

  /** Asks with no conditions, and compares the headers here (RFC 9111, 4.3.5). */
  private async compare(group: string, known: Validator, request: HttpRequest, send: Send) {
    const isSame = (head: ReplyHead) => head.status === 200 && confirms(head, known)
    const head = await this.head(group, request, send)
    if (head && isSame(head)) return { reply: head, unchanged: true }

    // Servers get HEAD wrong in many ways, so only GET may say that a page has changed or gone.
    const wants = (it: ReplyHead) => !isSame(it) && (request.wants?.(it) ?? it.status < 300)
    const reply = await send({ wants })
    if (!isSame(reply)) return fresh(reply)
    this.refusesHead.add(group)
    return { reply, unchanged: true }
  }

  private async head(group: string, { signal }: HttpRequest, send: Send) {
    if (this.refusesHead.has(group)) return undefined
    try {
      return await send({ method: 'HEAD', wants: () => false })
    } catch (error) {
      if (signal.aborted || (error instanceof RetryLater && error.pauseBin)) throw error
      return undefined
    }
  }

  private recall(group: string): Promise<boolean | undefined> {
    let answer = this.needsHead.get(group)
    if (!answer) {
      if (this.needsHead.size >= MAX_GROUPS) {
        this.needsHead.clear()
        this.refusesHead.clear()
      }
      answer = this.state.get<boolean>(`HEAD for ${group}`)
      answer.catch(() => this.needsHead.delete(group))
      this.needsHead.set(group, answer)
    }
    return answer
  }

  private async remember(group: string): Promise<void> {
    this.needsHead.set(group, Promise.resolve(true))
    await this.state.update(`HEAD for ${group}`, () => true)
  }
}
