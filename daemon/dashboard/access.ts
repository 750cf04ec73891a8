import { createContext } from 'preact'
import { useContext, useEffect, useState } from 'preact/hooks'
import type { Access } from '../api/access.ts'
import { hasScope, type Scope } from '../api/scopes.ts'
import { send } from './api.ts'

export const SignedIn = createContext<Access>({ name: '', scope: 'search' })

/** Whether the token may do what needs this scope. The daemon checks too; this only hides controls. */
export function useMay(scope: Scope): boolean {
  return hasScope(useContext(SignedIn), scope)
}

/** Asks what the token may do, again and again until the daemon answers. A 401 signs the user out. */
export function useAccess(token: string | null): { access?: Access; error?: Error } {
  const [found, setFound] = useState<{ token?: string; access?: Access; error?: Error }>({})
  useEffect(() => {
    if (!token) return
    let retry: ReturnType<typeof setTimeout>
    const stop = new AbortController()
    const ask = async () => {
      try {
        const reply = await send('POST', '/sign-in', { signal: stop.signal })
        setFound({ token, access: await reply.json() })
      } catch (error) {
        if (stop.signal.aborted) return
        setFound({ token, error: error as Error })
        retry = setTimeout(ask, 1000)
      }
    }
    void ask()
    return () => {
      stop.abort()
      clearTimeout(retry)
    }
  }, [token])
  return found.token === token ? found : {}
}
