import { TrawldError } from '../../errors.ts'
import { withSession } from '../session.ts'
import { print, printJson } from '../terminal.ts'
import type { TokenFlags } from './tokens.ts'

export function dashboard(flags: Partial<TokenFlags>): Promise<number> {
  return withSession(flags, { command: 'dashboard', store: 'look' }, async ({ call, url }) => {
    if (!url) {
      throw new TrawldError(
        'daemon_unreachable',
        'no daemon is serving; start one with: trawld serve',
      )
    }
    const reply = await call('signInLink', { scope: flags.scope, jobs: flags.job })
    const link = reply.url ?? url + reply.path
    if (flags.json) printJson({ url: link })
    else print(link)
    return 0
  })
}
