import { setTimeout as sleep } from 'node:timers/promises'
import { PermanentError, unlessAborted } from 'trawld/sdk'
import type { Reply } from 'trawld/sdk/http'
import type { Attempt, Site } from '../site.ts'
import { type Fault, faultOfError, faultOfReply, worstFirst } from './faults.ts'
import { Lane, Unanswered } from './lane.ts'
import { Polls } from './polls.ts'
import type { ScriptCache } from './script-cache.ts'
import { type BrowserRequest, type BrowserResponse, emptyResponse, type Network } from './tab.ts'
import { Semaphore, Stopwatch } from './waiting.ts'

const MAX_REQUESTS = 1000
/** A page may download this many times `maxSize` in all. */
const MAX_SIZES = 2
const POLL_GAP_MS = 500
/** Nothing else adds to a page's text. A frame is a link, and is crawled as a page of its own. */
const FETCHED_TYPES = ['Document', 'Script', 'XHR', 'Fetch', 'Preflight', 'Other']

/** What differs between reading a page and signing in. */
export interface Policy {
  /** Whether a page's text may depend on what this URL answers. */
  isOwn(url: URL): boolean
  /** Why the request is not made, if it is not. */
  refusal(request: BrowserRequest): Promise<Fault | undefined>
  /** Answers a navigation, or leaves it to be fetched. */
  navigate?(request: BrowserRequest): BrowserResponse | undefined
}

/** What the pages of one runner share. */
export interface Shared {
  site: Site
  scripts: ScriptCache
  /** The keys of requests that a page has shown itself to be whole without. */
  longPolls: Set<string>
}

/** One page's requests, and what went wrong with them. */
export class Traffic implements Network {
  readonly stopwatch = new Stopwatch()
  /** The requests in flight that the page may need. */
  readonly awaited = new Set<BrowserRequest>()
  /** How many polls are in flight. */
  polling = 0
  /** When the page last got something new, by the stopwatch. */
  progressAt = 0
  /** Set once a request has outlasted the `timeout` option. */
  hasTimedOut = false
  /** By request, so that a retry that succeeds clears its fault. */
  private readonly faultsByKey = new Map<string, Fault>()
  private readonly ended = new AbortController()
  private readonly pollTurns = new Semaphore(1)
  private readonly polls: Polls
  private readonly lane: Lane
  private requests = 0
  private bytes = 0

  constructor(
    private readonly shared: Shared,
    private readonly policy: Policy,
    call: Attempt,
  ) {
    this.lane = new Lane(shared.site, call, this.stopwatch)
    this.polls = new Polls(shared.longPolls, this.stopwatch)
  }

  /** The worst first. */
  get faults(): Fault[] {
    return [...this.faultsByKey.values()].sort(worstFirst)
  }

  onScriptError(message: string): void {
    const error = new Error(`a script threw "${message.slice(0, 200)}"`)
    if (!this.faultsByKey.has('')) this.faultsByKey.set('', { severity: 'minor', error })
  }

  async respond(request: BrowserRequest): Promise<BrowserResponse | undefined> {
    const { type, url } = request
    // A style sheet that fails to load can stop an application, and an empty one cannot.
    if (type === 'Stylesheet') return emptyResponse('text/css')
    const isIcon = type === 'Other' && request.headers.accept?.startsWith('image/')
    if (!FETCHED_TYPES.includes(type) || isIcon || !/^https?:$/.test(url.protocol)) return undefined
    const given = type === 'Document' ? this.policy.navigate?.(request) : undefined
    if (given || this.ended.signal.aborted) return given
    return this.polls.includes(request) ? this.poll(request) : this.fetchAwaited(request)
  }

  /** Stops waiting for what is in flight on later pages too. */
  noteLongPolls(requests: BrowserRequest[]): void {
    for (const request of requests) this.polls.noteEndless(request)
  }

  /** Fails the requests in flight, and all later ones. */
  end(): void {
    this.ended.abort()
  }

  private async fetchAwaited(request: BrowserRequest) {
    this.awaited.add(request)
    try {
      const reply = await this.fetch(request)
      if (reply && this.polls.noteAnswer(request) === 1) this.progressAt = this.stopwatch.elapsed
      return reply
    } finally {
      this.awaited.delete(request)
    }
  }

  private async poll(request: BrowserRequest) {
    const { signal } = this.ended
    this.polling++
    try {
      await this.pollTurns.run(() => sleep(POLL_GAP_MS, undefined, { signal }))
      return await this.fetch(request)
    } finally {
      this.polling--
    }
  }

  private async fetch(request: BrowserRequest): Promise<Reply | undefined> {
    const { signal } = this.ended
    const key = Polls.keyOf(request)
    const isOwn = this.policy.isOwn(request.url)
    let reply: Reply | undefined
    let fault: Fault | undefined
    try {
      fault = this.excess() ?? (await this.policy.refusal(request))
      reply = fault ? undefined : await this.download(request)
      if (reply) fault = faultOfReply(request, reply, isOwn)
    } catch (error) {
      if (signal.aborted) return undefined
      if (error instanceof Unanswered && isOwn) return this.leaveUnanswered()
      fault = faultOfError(error as Error, request.url, isOwn)
    }
    if (!fault) this.faultsByKey.delete(key)
    else if (this.faultsByKey.size < MAX_REQUESTS) this.faultsByKey.set(key, fault)
    return reply
  }

  /** It may be a long poll. What the page does when it is at last failed will tell. */
  private leaveUnanswered(): Promise<undefined> {
    this.hasTimedOut = true
    return unlessAborted(new Promise<never>(() => {}), this.ended.signal).catch(() => undefined)
  }

  private async download(request: BrowserRequest): Promise<Reply> {
    const send = () => this.lane.send(request, this.ended.signal)
    const isScript = request.type === 'Script'
    const reply = await (isScript ? this.shared.scripts.get(request.url, send) : send())
    this.bytes += reply.body.length
    return reply
  }

  private excess(): Fault | undefined {
    const maxBytes = this.shared.site.options.maxSize * MAX_SIZES
    if (++this.requests <= MAX_REQUESTS && this.bytes <= maxBytes) return undefined
    const limit = this.bytes > maxBytes ? `${maxBytes} bytes` : `${MAX_REQUESTS} requests`
    return { severity: 'fatal', error: new PermanentError(`it needs over ${limit}`) }
  }
}
