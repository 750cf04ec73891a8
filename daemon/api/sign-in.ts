import { randomBytes } from 'node:crypto'
import type { Access } from './access.ts'

const VALID_MS = 3_600_000
const MAX_CODES = 100

/** What a link lets its browser do. Without `access`, it gets the owner's token. */
export interface Grant {
  issuer: Access
  access?: Pick<Access, 'scope' | 'jobs'>
}

const issued = new Map<string, Grant & { expiry: number }>()

/** A link may end up in a log or a browser's history, so it holds a code that works once, not the token. */
export const signInCodes = {
  /** Returns the link's path. A fragment is never sent to a server. */
  issue(grant: Grant): string {
    const code = randomBytes(18).toString('base64url')
    const [oldest] = issued.keys()
    if (oldest && issued.size >= MAX_CODES) issued.delete(oldest)
    issued.set(code, { ...grant, expiry: Date.now() + VALID_MS })
    return `/#sign-in=${code}`
  },

  redeem(code: string): Grant | undefined {
    const grant = issued.get(code)
    issued.delete(code)
    return grant && grant.expiry > Date.now() ? grant : undefined
  },
}
