import { useEffect, useRef, useState } from 'preact/hooks'
import type { CheckResult } from '../../plugin-calls/check.ts'
import type { PluginListing } from '../../registry/catalog.ts'
import { ApiError, type Reply, request } from '../api.ts'
import { type Live, useAction, useLive } from '../live.ts'
import { Badge, type Children, Notice } from '../parts/basics.tsx'
import { go } from '../route.ts'
import { Labelled, Problems, ReadOnly } from './fields.tsx'
import type { Usable } from './steps.ts'

export function useUsable(): Live<Usable> {
  const plugins = useLive<PluginListing[]>('/plugins')
  const connections = useLive<Reply<'listConnections'>>('/connections')
  const data = plugins.data &&
    connections.data && { plugins: plugins.data, connections: connections.data }
  return { data, error: plugins.error ?? connections.error }
}

/** Something to do with the definition as it stands. It shows what it finds through `show`. */
export type Trial = (
  path: string,
  body: object,
  show: (result: Children['children']) => void,
  signal: AbortSignal,
) => Promise<void>

const test: Trial = async (path, body, show, signal) => {
  const reply = await request<CheckResult & { items?: CheckResult[] }>('POST', `${path}/check`, {
    body,
    signal,
  })
  const lines = (reply.items ?? [reply]).map(({ ok, tested, kind, plugin, message }, index) => (
    <div key={index}>
      <Badge word={ok ? 'succeeded' : 'failed'} /> {kind} {plugin}
      {tested ? message && `: ${message}` : ' has nothing to test'}
    </div>
  ))
  show(<Notice tone={reply.ok ? 'good' : 'bad'}>{lines}</Notice>)
}

/** A form starts afresh when the file changes its definition, but never under someone's hands. */
export function formKey(saved?: { origin?: string; definition: unknown }): string {
  return saved?.origin === 'file' ? JSON.stringify(saved.definition) : 'editable'
}

interface Props<Definition> extends Children {
  pathOf(name: string): string
  /** Absent for one that is being created. */
  saved?: { name: string; origin?: string }
  definition: Definition
  setDefinition(change: (now: Definition) => Definition): void
  trials?: Record<string, Trial>
}

/** What the forms of jobs and connections share: the name, testing, saving, and where errors go. */
export function Editor<Definition>(props: Props<Definition>) {
  const { pathOf, saved, definition, setDefinition, trials, children } = props
  const [name, setName] = useState(saved?.name ?? '')
  const [result, show] = useState<Children['children']>()
  const { busy, error, act } = useAction()
  const form = useRef<HTMLFormElement>(null)
  const stop = useRef<AbortController>(undefined)
  const stored = useRef<Definition>(undefined)
  const isFixed = saved?.origin === 'file'
  const path = pathOf(name || 'unnamed')

  useEffect(() => () => stop.current?.abort(), [])
  // What was found, or saved, no longer holds once the definition changes.
  useEffect(() => {
    if (definition !== stored.current) show(undefined)
  }, [definition])
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [error])

  const run = (trial: Trial) => {
    return act(async () => {
      stop.current = new AbortController()
      const { signal } = stop.current
      show(undefined)
      try {
        await trial(path, isFixed ? {} : { definition }, show, signal)
      } catch (thrown) {
        show(signal.aborted && <Notice tone="info">Stopped.</Notice>)
        if (!signal.aborted) throw thrown
      }
    })
  }
  const save: Trial = async () => {
    const exists =
      !saved &&
      (await request('GET', path).then(
        () => true,
        () => false,
      ))
    if (exists) throw new ApiError(`There is one named ${name} already.`, 409)
    const reply = await request<{ definition: Definition }>('PUT', path, { body: definition })
    // The masks that the form holds are good only for the definition that has just been replaced.
    const fresh = { ...definition, ...reply.definition }
    stored.current = fresh
    setDefinition((now) => (now === definition ? fresh : now))
    if (saved) show(<Notice tone="good">Saved.</Notice>)
    else go(path)
  }
  const submit = (event: Event) => {
    event.preventDefault()
    void run(save)
  }

  // The first two steps of a path are the collection and the name.
  const own = (error?.problems ?? []).filter(
    (problem) => `/${problem.path[0]}/${encodeURIComponent(problem.path[1] ?? '')}` === path,
  )
  const problems = own.map((problem) => ({ ...problem, path: problem.path.slice(2) }))
  const nameProblem = problems.find((problem) => problem.path.length === 0)?.message
  return (
    <form class="card editor" ref={form} onSubmit={submit}>
      {isFixed && (
        <Notice tone="info">
          This belongs to the configuration file, so it is read-only here. Edit the file, and the
          daemon follows.
        </Notice>
      )}
      <Problems.Provider value={problems}>
        <ReadOnly.Provider value={isFixed}>
          <fieldset disabled={isFixed}>
            {!saved && (
              <div class="fields">
                <Labelled label="name *" hint="Letters, digits, and . - _" problem={nameProblem}>
                  {(aria) => (
                    <input
                      {...aria}
                      required
                      value={name}
                      onInput={(event) => setName(event.currentTarget.value)}
                    />
                  )}
                </Labelled>
              </div>
            )}
            {children}
          </fieldset>
        </ReadOnly.Provider>
      </Problems.Provider>
      <div class="form-end">
        <div class="findings">
          <Notice>{error?.message}</Notice>
          {result}
        </div>
        <div class="actions">
          {!isFixed && (
            <button type="submit" class="primary" aria-disabled={busy}>
              Save
            </button>
          )}
          {Object.entries({ 'Test connection': test, ...trials }).map(([label, trial]) => (
            <button key={label} type="button" aria-disabled={busy} onClick={() => run(trial)}>
              {label}
            </button>
          ))}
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
