import { useEffect, useRef, useState } from 'preact/hooks'
import type { ApiError } from './api.ts'
import { useOnline } from './online.ts'

/**
 * Runs something that the user asked for, and keeps whether it is under way and how it failed.
 * It ignores a second request meanwhile, so a button needs no `disabled`, which would drop the focus.
 */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: ApiError }>({})
  const isBusy = useRef(false)
  const online = useOnline()
  useEffect(() => {
    if (online) setState((now) => (now.error?.status === 0 ? {} : now))
  }, [online])
  const act = async (action: () => Promise<unknown>) => {
    if (isBusy.current) return
    isBusy.current = true
    setState({ busy: true })
    const ended = await action().then(
      () => ({}),
      (error) => ({ error }),
    )
    isBusy.current = false
    setState(ended)
  }
  return { ...state, act, forget: () => setState(({ busy }) => ({ busy })) }
}
