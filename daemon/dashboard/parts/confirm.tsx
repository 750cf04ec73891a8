import type { ComponentChildren } from 'preact'
import { useEffect, useId, useRef, useState } from 'preact/hooks'
import type { Scope } from '../../api/scopes.ts'
import { useAction } from '../action.ts'
import { ActionButton } from './action-button.tsx'
import { Notice } from './basics.tsx'

export interface Question {
  question: string
  detail: ComponentChildren
  confirm: string
  action(): Promise<unknown>
}

interface Props {
  /** What the action needs. A token without it gets no button. */
  scope?: Scope
  label: string
  /** If false there is no button, but a dialog that is open stays so. */
  isOffered?: boolean
  /** For a button that is one of many with the same label. */
  name?: string
  /** Called when the button is pressed, so that what is confirmed is what was shown. */
  ask(): Question | Promise<Question>
}

function Dialog({ asked, onClose }: { asked: Question; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null)
  const { busy, error, act } = useAction()
  const id = useId()
  useEffect(() => dialog.current?.showModal(), [])
  const close = () => dialog.current?.close()
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{asked.question}</h2>
      <p>{asked.detail}</p>
      <Notice>{error?.message}</Notice>
      <div class="actions">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button
          type="button"
          class="danger primary"
          aria-disabled={busy}
          onClick={() => act(() => asked.action().then(close))}
        >
          {asked.confirm}
        </button>
      </div>
    </dialog>
  )
}

/** A button for something that cannot be undone. It asks first, and the safe answer has the focus. */
export function Confirm({ scope = 'admin', label, isOffered = true, name, ask }: Props) {
  const [asked, setAsked] = useState<Question>()
  // A dialog's `close` event comes late, by when another may have been opened.
  const forget = () => setAsked((now) => (now === asked ? undefined : now))
  return (
    <>
      {isOffered && (
        <ActionButton
          scope={scope}
          class="danger"
          aria-label={name}
          action={async () => setAsked(await ask())}
        >
          {label}
        </ActionButton>
      )}
      {asked && <Dialog key={asked} asked={asked} onClose={forget} />}
    </>
  )
}
