import { createHmac } from 'node:crypto'
import { type Call, type HookRequest, type Json, type Repository, z } from 'trawld/sdk'
import { parseExactJson } from '../../../plugin-sdk/content/json.ts'
import { Condition } from '../../async.ts'
import { itemSchema, MAX_PUSHED_IDS } from '../../config/item-schema.ts'
import { isSameSecret } from '../../same-secret.ts'
import { describeError, FailureError } from '../failure.ts'
import type { HookCall, Pushed, Received } from '../protocol.ts'
import type { Plugin } from './plugin.ts'
import { checked } from './validate.ts'

const pushSchema = z.strictObject({
  ids: z.array(itemSchema.shape.id).default([]),
  run: z.boolean().optional(),
  reply: z.custom<Json>().optional(),
})

function checkPush(value: unknown) {
  const push = checked(
    pushSchema,
    Array.isArray(value) ? { ids: value } : (value ?? {}),
    'the push',
  )
  // A run finds them all, and costs less to store.
  return push.ids.length > MAX_PUSHED_IDS ? { ...push, ids: [], run: true } : push
}

function required(secret: string | undefined): string {
  if (!secret) throw new Error('no secret is set to check the sender with')
  return secret
}

function requestOf(call: HookCall): HookRequest {
  const headers = new Headers(call.headers)
  const body = Buffer.from(call.body, 'base64')
  return {
    method: call.method,
    headers,
    query: new URLSearchParams(call.query),
    body,
    json: () => parseExactJson(body.toString()),
    checkSignature(header, secret) {
      const digest = createHmac('sha256', required(secret)).update(body).digest()
      const given = headers.get(header)?.replace(/^sha256=/i, '')
      if (isSameSecret(given?.toLowerCase(), digest.toString('hex'))) return
      if (isSameSecret(given, digest.toString('base64'))) return
      throw new Error(`the signature in ${header} is ${given ? 'wrong' : 'missing'}`)
    },
    checkToken(given, secret) {
      if (!isSameSecret(given, required(secret))) throw new Error('the token is wrong or missing')
    },
  }
}

/** Whatever `receive` throws refuses the request, except `RetryLater`, which asks the sender to try again. */
export async function receive(
  repository: Repository,
  given: HookCall,
  call: Call,
): Promise<Received> {
  let push: unknown
  try {
    push = await repository.receive?.(requestOf(given), call)
  } catch (error) {
    if (Object(error).name === 'RetryLater') throw error
    return { refused: describeError(error) }
  }
  return checkPush(push)
}

/** Drives a repository's `watch`, and merges what it yields until the daemon asks for it. */
export class PushCollector {
  readonly #progress = new Condition()
  #waiting?: { ids: Set<string>; run?: boolean }
  #error?: unknown

  constructor(plugin: Plugin<'repository'>) {
    const signal = plugin.scope.trackSignals()()
    this.#follow(plugin.instance, signal).catch((error) => {
      this.#error = new FailureError(plugin.failure('watch', error))
      this.#progress.changed()
    })
  }

  async next(): Promise<Pushed> {
    await this.#progress.until(() => Boolean(this.#waiting ?? this.#error))
    const waiting = this.#waiting
    this.#waiting = undefined
    if (!waiting) throw this.#error
    return { ids: [...waiting.ids], run: waiting.run }
  }

  async #follow(repository: Repository, signal: AbortSignal): Promise<never> {
    if (!repository.watch) throw new Error('this plugin cannot watch its source')
    for await (const value of repository.watch({ signal })) {
      const { ids, run } = checkPush(value)
      this.#waiting ??= { ids: new Set() }
      this.#waiting.run ||= run || this.#waiting.ids.size + ids.length > MAX_PUSHED_IDS
      if (this.#waiting.run) this.#waiting.ids.clear()
      else for (const id of ids) this.#waiting.ids.add(id)
      this.#progress.changed()
    }
    throw new Error('it ended')
  }
}
