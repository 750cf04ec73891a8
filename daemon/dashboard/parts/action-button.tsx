import type { Scope } from '../../api/scopes.ts'
import { useMay } from '../access.ts'
import { useAction } from '../action.ts'
import { type Children, Problem } from './basics.tsx'

interface Props extends Children {
  /** What the action needs. A token without it gets no button. */
  scope: Scope
  action(): Promise<unknown>
  class?: string
  'aria-label'?: string
}

/** A button that runs an action, and shows beside itself why that failed. */
export function ActionButton({ scope, action, children, ...rest }: Props) {
  const { busy, error, act } = useAction()
  if (!useMay(scope)) return null
  return (
    <>
      <button {...rest} type="button" aria-disabled={busy} onClick={() => act(action)}>
        {children}
      </button>
      <Problem>{error?.message}</Problem>
    </>
  )
}
