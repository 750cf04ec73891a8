import { randomBytes } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import type { FastifyRequest } from 'fastify'
import { z } from 'trawld/sdk'
import type { Daemon } from '../daemon.ts'
import { TrawldError } from '../errors.ts'
import { recordChange } from '../reports/audit.ts'
import { isSameSecret } from '../same-secret.ts'
import { shape, type TypeOf } from '../shapes.ts'
import { type Access, accessShape, OWNER } from './access.ts'
import { signInCodes } from './sign-in.ts'
import { createToken, findToken } from './tokens.ts'

export const signedInShape = shape('SignedIn', 'A token, and what it allows', () =>
  accessShape().extend({ token: z.string().describe('To send as the bearer from now on') }),
)

export function bearerOf({ headers }: FastifyRequest): string {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? ''
}

/** Tells who a token belongs to. `ownerToken` is asked each time, since the configuration may change it. */
export class Authentication {
  constructor(
    private readonly daemon: Daemon,
    private readonly ownerToken: () => string,
  ) {}

  async identify(token: string): Promise<Access> {
    if (isSameSecret(token, this.ownerToken())) return OWNER
    const access = token ? await findToken(this.daemon.store, token) : undefined
    if (access) return access
    throw new TrawldError('bad_token', 'send the token as "Authorization: Bearer <token>"')
  }

  /** Trades the code from a sign-in link for a token. Any other token stands for itself. */
  async signIn(secret: string): Promise<TypeOf<typeof signedInShape>> {
    const token = (await this.#redeem(secret)) ?? secret
    const { name, scope, jobs } = await this.identify(token)
    return { token, name, scope, jobs }
  }

  /** Ends a response that stays open, once its token is revoked or changed. */
  guard(response: ServerResponse, token: string): void {
    const { listeners } = this.daemon
    const check = () => void this.identify(token).catch(() => response.destroy())
    listeners.add(check)
    response.on('close', () => listeners.delete(check))
    // It may have been revoked since it was read.
    check()
  }

  async #redeem(code: string): Promise<string | undefined> {
    const { issuer, access } = signInCodes.redeem(code) ?? {}
    if (!issuer || !access) return issuer && this.ownerToken()
    const name = `browser-${randomBytes(4).toString('hex')}`
    const token = await createToken(this.daemon, { name, ...access, parent: issuer.key })
    await recordChange(this.daemon, {
      token: issuer.name,
      action: 'sign-in',
      details: { name, ...access },
    })
    return token
  }
}
