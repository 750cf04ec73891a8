import type { ComponentChildren } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { Access } from '../api/access.ts'
import { hasScope, type Scope } from '../api/scopes.ts'
import { type Reply, setToken } from './api.ts'
import type { Connected } from './consent.ts'
import { forgetDrafts } from './forms/draft.ts'
import { type Live, useLive } from './live.ts'
import { useHeartbeat, useOnline } from './online.ts'
import { Empty, Heading, Notice } from './parts/basics.tsx'
import { type Route, useRoute } from './route.ts'
import { Activity } from './screens/activity.tsx'
import { ConnectionScreen, Connections } from './screens/connections.tsx'
import { Daemons } from './screens/daemons.tsx'
import { Job } from './screens/job.tsx'
import { Jobs } from './screens/jobs.tsx'
import { NewJob } from './screens/new-job.tsx'
import { Plugins } from './screens/plugins.tsx'
import { Search } from './screens/search.tsx'
import { Tokens } from './screens/tokens.tsx'

interface Section {
  scope: Scope
  /** Its name in the navigation. A section without one is not listed there. */
  label?: string
  view(route: Route, status: Live<Reply<'status'>>): ComponentChildren
}

const sections: Record<string, Section> = {
  jobs: {
    scope: 'read',
    label: 'Jobs',
    view: ({ parts: [, name, tab], query }) =>
      name ? <Job key={name} name={name} tab={tab} query={query} /> : <Jobs query={query} />,
  },
  search: { scope: 'search', label: 'Search', view: ({ query }) => <Search query={query} /> },
  connections: {
    scope: 'admin',
    label: 'Connections',
    view: ({ parts: [, name] }) =>
      name ? <ConnectionScreen key={name} name={name} /> : <Connections />,
  },
  plugins: { scope: 'admin', label: 'Plugins', view: () => <Plugins /> },
  tokens: { scope: 'admin', label: 'Tokens', view: () => <Tokens /> },
  activity: { scope: 'read', label: 'Activity', view: ({ query }) => <Activity query={query} /> },
  daemons: { scope: 'admin', label: 'Daemons', view: (_, status) => <Daemons status={status} /> },
  'new-job': { scope: 'admin', view: ({ query }) => <NewJob query={query} /> },
  'new-connection': { scope: 'admin', view: () => <ConnectionScreen /> },
}

function NoView({ scope }: { scope?: Scope }) {
  return (
    <>
      <Heading title={scope ? 'Not for this token' : 'Not found'} />
      <Empty>{scope ? `This page needs the scope ${scope}.` : 'There is no such page.'}</Empty>
    </>
  )
}

function Troubles({ status }: { status?: Reply<'status'> }) {
  const { storeError, configError, warnings } = status ?? {}
  return (
    <>
      <Notice tone="warn">
        {!useOnline() &&
          'The daemon cannot be reached, or does not answer. What is shown may be out of date, and this page carries on as soon as it is back.'}
      </Notice>
      <Notice>
        {configError &&
          `The configuration file is refused, and the last good one is in force.\n${configError}`}
      </Notice>
      <Notice>
        {storeError && `The store cannot be used, and trawld keeps trying: ${storeError}`}
      </Notice>
      <Notice tone="warn">{warnings?.join('\n')}</Notice>
    </>
  )
}

function signOut(): void {
  forgetDrafts()
  setToken(undefined)
}

export function Dashboard({ access, connected }: { access: Access; connected?: Connected }) {
  const mayRead = hasScope(access, 'read')
  const route = useRoute()
  useHeartbeat(mayRead)
  const status = useLive<Reply<'status'>>(mayRead ? '/status' : undefined)
  const main = useRef<HTMLElement>(null)
  const [key = mayRead ? 'jobs' : 'search', name] = route.parts
  const section = Object.hasOwn(sections, key) ? sections[key] : undefined
  // As on a page load, the keyboard carries on from the top of the new view.
  useEffect(() => main.current?.focus({ preventScroll: true }), [key, name])
  const offered = Object.entries(sections).filter(
    ([one, { scope, label }]) =>
      label && hasScope(access, scope) && (one !== 'daemons' || status.data?.daemons),
  )
  return (
    <>
      <header>
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" /> trawld
        </a>
        <nav aria-label="Sections">
          {offered.map(([one, { label }]) => (
            <a
              key={one}
              href={`#/${one}`}
              aria-current={one === key.replace(/^new-(.*)/, '$1s') ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        <button type="button" class="sign-out" onClick={signOut}>
          Sign out
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        <Troubles status={status.data} />
        {connected?.view === location.hash && (
          <Notice tone={connected.tone}>{connected.text}</Notice>
        )}
        {section && hasScope(access, section.scope) ? (
          section.view(route, status)
        ) : (
          <NoView scope={section?.scope} />
        )}
      </main>
    </>
  )
}
