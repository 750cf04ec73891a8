import { createHash } from 'node:crypto'
import { parseHttpDate } from '../http/dates.ts'
import { header, type Reply, type ReplyHead } from '../http/exchange.ts'
import { headerRules } from './header-rules.ts'

/** A version that a server can be asked about. */
export interface Validator {
  kind: 'etag' | 'date'
  value: string
  /** The response's `headerRules`. */
  rules: string
  /** The body's size in bytes, which backs up a date. */
  length?: string
}

const validatorSyntax = /^(etag|date) (.*?)(?: \| rules (.*?))?(?: \| length (\d+))?$/

function spell({ kind, value, rules, length }: Validator): string {
  const parts = [`${kind} ${value}`, rules && `rules ${rules}`, length && `length ${length}`]
  return parts.filter(Boolean).join(' | ')
}

/** The validator in a version. A hash has none. */
export function validatorIn(version = ''): Validator | undefined {
  const [, kind, value = '', rules = '', length] = validatorSyntax.exec(version) ?? []
  return kind === 'etag' || kind === 'date' ? { kind, value, rules, length } : undefined
}

/** A compressed size may vary, and some servers give 0 for any HEAD. */
function lengthOf(head: ReplyHead): string | undefined {
  const length = header(head, 'content-length') ?? ''
  return /^[1-9]\d*$/.test(length) && !header(head, 'content-encoding') ? length : undefined
}

/** A response's version: its `ETag`, else its `Last-Modified`, else a hash of what it says. */
export function versionOf(reply: Reply): string {
  const etag = header(reply, 'etag')
  if (etag) return spell({ kind: 'etag', value: etag, rules: headerRules(reply) })

  // A date counts whole seconds, so one from this very second could hide a second edit.
  const value = header(reply, 'last-modified') ?? ''
  const now = parseHttpDate(header(reply, 'date')) || Date.now()
  if (now - parseHttpDate(value) >= 1000) {
    return spell({ kind: 'date', value, rules: headerRules(reply), length: lengthOf(reply) })
  }

  const { 'content-type': type, 'x-robots-tag': robots, link } = reply.headers
  const hash = createHash('sha256').update(JSON.stringify([type, robots, link]))
  return `hash ${hash.update(reply.body).digest('base64url')}`
}

/** The headers that ask for a response only if it is no longer at this version. */
export function conditionsFor(version?: string): Record<string, string> | undefined {
  const known = validatorIn(version)
  if (!known) return undefined
  return { [known.kind === 'etag' ? 'if-none-match' : 'if-modified-since']: known.value }
}

/** Servers weaken a tag when they compress, and not in a 304 (RFC 9110, 8.8.3.2). */
const opaqueTag = (etag: string) => etag.replace(/^W\//, '')

/** Whether the headers of a 200 or a 304 show that the known copy is the current one. */
export function confirms(head: ReplyHead, known: Validator): boolean {
  if (head.status !== 200 && head.status !== 304) return false
  if (headerRules(head) !== known.rules) return false
  if (known.kind === 'etag') {
    const etag = header(head, 'etag')
    return etag ? opaqueTag(etag) === opaqueTag(known.value) : head.status === 304
  }
  // A 304 to a date says only that the file is no newer (RFC 9110, 13.1.3). It may be an older one.
  if (header(head, 'last-modified') !== known.value) return false
  const length = head.status === 200 ? lengthOf(head) : undefined
  return !length || !known.length || length === known.length
}
