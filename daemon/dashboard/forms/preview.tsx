import { useEffect, useState } from 'preact/hooks'
import { counted } from '../../format.ts'
import { type ApiError, type Reply, send } from '../api.ts'
import { Facts, Notice } from '../parts/basics.tsx'
import { IndexedText } from '../parts/markdown.tsx'
import { describeFields, Permissions, Place } from '../parts/passage.tsx'
import { Labelled } from './labels.tsx'

type Previewed = Reply<'previewItem'>

const TYPING_MS = 600

const verdicts: Partial<Record<Previewed['status'], string>> = {
  container: 'only leads to other items',
  gone: 'is not there',
  failed: 'would fail',
}

/** A half-typed address could reach a stranger's server, and a half-typed password lock the account. */
function isTypingAddressOrLogin(): boolean {
  const field = document.activeElement
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return false
  if (!field.name) return false
  const isNamedSo =
    /url|host|server|endpoint|site|share|domain|user|origin|auth|header|secret/i.test(field.name)
  return field.type === 'password' || field.value.includes('://') || isNamedSo
}

function Result({ id, status, reason, warning, title, acl, parts = [], isCut }: Previewed) {
  if (status !== 'ok') {
    return (
      <Notice tone={status === 'failed' ? 'bad' : 'warn'}>
        {id} {verdicts[status] ?? 'would be skipped'}
        {reason && `: ${reason}`}
      </Notice>
    )
  }
  return (
    <>
      <Notice tone="warn">{warning}</Notice>
      <Facts
        facts={{
          Id: id,
          Title: title,
          Fields: describeFields(parts[0]?.fields),
          Permissions: <Permissions acl={acl} />,
          Text: `${counted(parts.length, 'part')}${isCut ? '; only the start is shown' : ''}`,
        }}
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <ol class="parts" tabIndex={0} aria-label="Parts">
        {parts.map(({ text, fields }, at) => (
          <li key={at}>
            <Place {...fields} />
            <IndexedText text={text} />
          </li>
        ))}
      </ol>
    </>
  )
}

/** What an item would become under a definition, which is the stored one if it is absent. */
export function Preview({ path, definition }: { path: string; definition?: object }) {
  const [typed, setTyped] = useState('')
  const [id, setId] = useState('')
  const [shown, show] = useState<{ previewed?: Previewed; error?: ApiError; isStale?: boolean }>({})
  useEffect(() => {
    show((now) => (id ? { ...now, isStale: true } : {}))
    if (!id) return
    const stop = new AbortController()
    const { signal } = stop
    let timer = setTimeout(async function ask() {
      if (isTypingAddressOrLogin()) {
        timer = setTimeout(ask, TYPING_MS)
        return
      }
      const outcome = await send('POST', `${path}/preview`, { body: { id, definition }, signal })
        .then(async (response) => ({ previewed: await response.json() }))
        .catch((error) => ({ error }))
      if (!signal.aborted) show(outcome)
    }, TYPING_MS)
    return () => {
      clearTimeout(timer)
      stop.abort()
    }
  }, [id, definition])
  const start = () => setId(typed.trim())
  const startOnEnter = (event: KeyboardEvent) => {
    if (event.key !== 'Enter') return
    event.preventDefault()
    start()
  }
  return (
    <fieldset class="group preview" aria-busy={shown.isStale}>
      <legend>Preview</legend>
      <Labelled
        label="URL, file or id"
        hint="Shows what it would become, again after each change to the form. Nothing is stored."
      >
        {(aria) => (
          <div class="row">
            <input
              {...aria}
              value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)}
              onKeyDown={startOnEnter}
            />
            <button type="button" onClick={start}>
              Preview
            </button>
          </div>
        )}
      </Labelled>
      <small role="status">
        {shown.isStale && 'Updating. An address or a login counts once you leave its field.'}
      </small>
      <Notice>{shown.error?.message}</Notice>
      {shown.previewed && <Result {...shown.previewed} />}
    </fieldset>
  )
}
