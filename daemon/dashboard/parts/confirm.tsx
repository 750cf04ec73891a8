import { useId, useRef } from 'preact/hooks'
import type { Scope } from '../../api/scopes.ts'
import { useMay } from '../access.ts'
import { useAction } from '../live.ts'
import { type Children, Notice } from './basics.tsx'

interface Props extends Children {
  /** What the action needs. Without it, there is no button. */
  scope?: Scope
  label: string
  question: string
  confirm: string
  action(): Promise<unknown>
}

/** A button for something that cannot be undone. It asks first, and the safe answer has the focus. */
export function Confirm({ scope = 'admin', label, question, confirm, action, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null)
  const { busy, error, act } = useAction()
  const id = useId()
  if (!useMay(scope)) return null
  const close = () => dialog.current?.close()
  return (
    <>
      <button type="button" class="danger" onClick={() => dialog.current?.showModal()}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={id}>
        <h2 id={id}>{question}</h2>
        <p>{children}</p>
        <Notice>{error?.message}</Notice>
        <div class="actions">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button
            type="button"
            class="danger primary"
            aria-disabled={busy}
            onClick={() => act(() => action().then(close))}
          >
            {confirm}
          </button>
        </div>
      </dialog>
    </>
  )
}
