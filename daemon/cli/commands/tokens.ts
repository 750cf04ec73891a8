import type { Scope } from '../../api/scopes.ts'
import { relativeTime } from '../../format.ts'
import { type CommonFlags, withSession } from '../session.ts'
import { note, print, printJson, printTable } from '../terminal.ts'

export interface TokenFlags extends CommonFlags {
  scope: Scope
  job?: string[]
}

export function createToken(name: string, flags: TokenFlags): Promise<number> {
  return withSession(flags, { command: 'token create', store: 'change' }, async ({ call }) => {
    const reply = await call('createToken', { name, scope: flags.scope, jobs: flags.job })
    if (flags.json) printJson(reply)
    else {
      print(reply.token)
      note('Keep it now: it cannot be shown again.')
    }
    return 0
  })
}

export function listTokens(flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'token list', store: 'look' }, async ({ call }) => {
    const tokens = await call('listTokens', {})
    const rows = tokens.map(({ name, scope, jobs, createdAt }) => [
      name,
      scope,
      jobs?.join(', ') ?? 'all',
      relativeTime(createdAt),
    ])
    if (flags.json) printJson(tokens)
    else if (rows.length > 0) printTable(['TOKEN', 'SCOPE', 'JOBS', 'MADE'], rows)
    else note('There are none. Try: trawld token create my-app --scope search')
    return 0
  })
}

export function revokeToken(name: string, flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'token revoke', store: 'change' }, async ({ call }) => {
    const reply = await call('revokeToken', { name })
    if (flags.json) printJson(reply)
    else print(`${name}: revoked`)
    return 0
  })
}
