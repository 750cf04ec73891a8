import { useEffect, useRef, useState } from 'preact/hooks'
import { useAction } from '../action.ts'
import { type ApiError, request } from '../api.ts'
import { type Children, Notice } from '../parts/basics.tsx'
import { withQuery } from '../paths.ts'
import { go } from '../route.ts'
import { Connect, wantsConsent } from './connect.tsx'
import type { Draft } from './draft.ts'
import { ReadOnly } from './fields.tsx'
import { Labelled } from './labels.tsx'
import { Problems, stillHolding } from './problems.ts'
import { type Trial, testConnection } from './trials.tsx'

interface Props<Definition> extends Children {
  pathOf(name: string): string
  /** Absent for one that is being created. */
  saved?: { name: string; origin?: string; version: string }
  draft: Draft<Definition>
  /** Puts a stored definition in the form that the fields work on. */
  open(definition: unknown): Definition
  trials?: Record<string, Trial>
  /** Shown after the fields, and usable even if they are read-only. */
  extra?: Children['children']
}

/** The problems that are about this definition, with paths from its root. */
function ownProblems(error: ApiError | undefined, pathOf: (name: string) => string, path: string) {
  return (error?.problems ?? [])
    .filter(({ path: [collection, name = ''] }) => {
      const own = pathOf(String(name))
      return own === path && own.startsWith(`/${collection}/`)
    })
    .map((problem) => ({ ...problem, path: problem.path.slice(2) }))
}

/** What the forms of jobs and connections share: the name, testing, saving, and where errors go. */
export function Editor<Definition>(props: Props<Definition>) {
  const { pathOf, saved, draft, open, trials, extra, children } = props
  const { name, definition } = draft
  const [result, show] = useState<{ about: Definition; view: Children['children'] }>()
  const [sent, setSent] = useState<{ name: string; path: string; definition: Definition }>()
  const { busy, error, act, forget } = useAction()
  const form = useRef<HTMLFormElement>(null)
  const stop = useRef<AbortController>(undefined)
  const latest = useRef(draft)
  latest.current = draft
  const isReadOnly = saved?.origin === 'file'

  useEffect(() => () => stop.current?.abort(), [])
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [error])

  const run = (trial: Trial, path = pathOf(name || 'unnamed')) =>
    act(async () => {
      stop.current = new AbortController()
      const { signal } = stop.current
      const showView = (view: Children['children']) => show({ about: definition, view })
      show(undefined)
      setSent({ name, path, definition })
      try {
        await trial(path, isReadOnly ? {} : { definition }, showView, signal)
      } catch (thrown) {
        showView(signal.aborted && <Notice tone="info">Stopped.</Notice>)
        if (!signal.aborted) throw thrown
      }
    })

  function save(version = draft.version) {
    const put: Trial = async (path) => {
      const stored = await request<{ definition: unknown; version: string }>(
        'PUT',
        withQuery(path, { version }),
        { body: definition },
      )
      // The form takes the stored definition, since its masked secrets referred to the old one.
      const fresh = { name, definition: open(stored.definition), version: stored.version }
      if (saved && latest.current.definition !== definition) {
        return latest.current.change({ version: stored.version })
      }
      draft.settle(fresh)
      if (saved) show({ about: fresh.definition, view: <Notice tone="good">Saved.</Notice> })
      else go(path)
    }
    // A space stands in for a missing name: the daemon refuses it, and still checks the rest.
    return run(put, pathOf(name || ' '))
  }
  const submit = (event: Event) => {
    event.preventDefault()
    void save()
  }
  const discard = () => {
    forget()
    draft.discard()
  }

  const own = sent ? ownProblems(error, pathOf, sent.path) : []
  const isOfName = ({ path }: (typeof own)[number]) => !saved && path.length === 0
  const refusal = sent?.name === name ? own.find(isOfName)?.message : undefined
  const nameProblem = refusal && !name ? 'this is required' : refusal
  const problems = stillHolding(
    own.filter((one) => !isOfName(one)),
    sent?.definition,
    definition,
  )
  const summary = [
    ...(nameProblem ? [`name: ${nameProblem}`] : []),
    ...problems.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')),
  ]
  const isAllOwn = own.length > 0 && own.length === error?.problems.length
  return (
    <form class="card editor" ref={form} onSubmit={submit}>
      {isReadOnly && (
        <Notice tone="info">
          This belongs to the configuration file, so it is read-only here. Edit the file, and the
          daemon follows.
        </Notice>
      )}
      {draft.found && (
        <Notice tone="info">
          This is what you typed earlier, and did not save.
          {draft.found.lacksSecrets && ' New secrets do not outlast a reload, so type them again.'}
        </Notice>
      )}
      <Problems.Provider value={problems}>
        <ReadOnly.Provider value={isReadOnly}>
          <fieldset key={draft.resets} disabled={isReadOnly}>
            {!saved && (
              <div class="fields">
                <Labelled label="name *" hint="Letters, digits, and . - _" problem={nameProblem}>
                  {(aria) => (
                    <input
                      {...aria}
                      value={name}
                      onInput={(event) => draft.change({ name: event.currentTarget.value })}
                    />
                  )}
                </Labelled>
              </div>
            )}
            {children}
          </fieldset>
        </ReadOnly.Provider>
      </Problems.Provider>
      {wantsConsent(definition) && <Connect name={draft.isEdited ? undefined : saved?.name} />}
      {extra}
      <div class="form-end">
        <div class="findings">
          <Notice>{isAllOwn ? summary.join('\n') : error?.message}</Notice>
          {/* What was found, or saved, no longer holds once the definition changes. */}
          {result?.about === definition && result.view}
        </div>
        <div class="actions">
          {!isReadOnly && (
            <button type="submit" class="primary" aria-disabled={busy}>
              Save
            </button>
          )}
          {Object.entries({ 'Test connection': testConnection, ...trials }).map(
            ([label, trial]) => (
              <button key={label} type="button" aria-disabled={busy} onClick={() => run(trial)}>
                {label}
              </button>
            ),
          )}
          {error?.type === 'definition_changed' && (
            <button type="button" class="danger" onClick={() => save(saved?.version)}>
              Save over that change
            </button>
          )}
          {(draft.isEdited || error?.type === 'definition_changed') && (
            <button type="button" onClick={discard}>
              Discard my changes
            </button>
          )}
          {busy && (
            <button type="button" onClick={() => stop.current?.abort()}>
              Stop
            </button>
          )}
        </div>
      </div>
    </form>
  )
}
