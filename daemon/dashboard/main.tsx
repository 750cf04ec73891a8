import { render } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { Access } from '../api/access.ts'
import { hasScope } from '../api/scopes.ts'
import { SignedIn, useAccess } from './access.ts'
import { getToken, type Reply, setToken, signal, signals } from './api.ts'
import { type Live, useEvents, useLive } from './live.ts'
import { Empty, Heading, Notice } from './parts/basics.tsx'
import { type Route, useRoute } from './route.ts'
import { ConnectionScreen, Connections } from './screens/connections.tsx'
import { Daemons } from './screens/daemons.tsx'
import { Job } from './screens/job.tsx'
import { JobForm } from './screens/job-form.tsx'
import { Jobs } from './screens/jobs.tsx'
import { Plugins } from './screens/plugins.tsx'
import { Search } from './screens/search.tsx'
import { SignIn, signIn } from './screens/sign-in.tsx'

function sectionsFor(access: Access, inCluster: boolean): Record<string, string> {
  if (!hasScope(access, 'read')) return { search: 'Search' }
  if (access.scope !== 'admin') return { jobs: 'Jobs', search: 'Search' }
  const all = { jobs: 'Jobs', connections: 'Connections', plugins: 'Plugins', search: 'Search' }
  return inCluster ? { ...all, daemons: 'Daemons' } : all
}

function Screen({
  parts: [section = 'jobs', name, tab],
  query,
  status,
}: Route & { status: Live<Reply<'status'>> }) {
  switch (section) {
    case 'jobs':
      return name ? <Job key={name} name={name} tab={tab} query={query} /> : <Jobs query={query} />
    case 'new-job':
      return (
        <>
          <Heading title="New job" />
          <JobForm />
        </>
      )
    case 'connections':
      return name ? <ConnectionScreen key={name} name={name} /> : <Connections />
    case 'new-connection':
      return <ConnectionScreen />
    case 'plugins':
      return <Plugins />
    case 'search':
      return <Search query={query} />
    case 'daemons':
      return <Daemons status={status} />
    default:
      return (
        <>
          <Heading title="Not found" />
          <Empty>There is no such page.</Empty>
        </>
      )
  }
}

function Dashboard({ access }: { access: Access }) {
  const mayRead = hasScope(access, 'read')
  const address = useRoute()
  const route = mayRead ? address : { ...address, parts: ['search'] }
  const online = useEvents(mayRead)
  const status = useLive<Reply<'status'>>(mayRead ? '/status' : undefined)
  const { storeError, configError, warnings, daemons } = status.data ?? {}
  const main = useRef<HTMLElement>(null)
  const [section = 'jobs', name] = route.parts
  // As on a page load, the keyboard carries on from the top of the new view.
  useEffect(() => {
    main.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [section, name, route.query.get('cursor'), route.query.get('offset')])
  return (
    <>
      <header>
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" /> trawld
        </a>
        <nav aria-label="Sections">
          {Object.entries(sectionsFor(access, daemons !== undefined)).map(([key, label]) => (
            <a
              key={key}
              href={`#/${key}`}
              aria-current={key === section.replace(/^new-(.*)/, '$1s') ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        <button type="button" class="sign-out" onClick={() => setToken(undefined)}>
          Sign out
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        <Notice tone="warn">
          {!online && 'The daemon cannot be reached. This page carries on as soon as it is back.'}
        </Notice>
        <Notice>
          {configError &&
            `The configuration file is refused, and the last good one is in force.\n${configError}`}
        </Notice>
        <Notice>
          {storeError && `The store cannot be used, and trawld keeps trying: ${storeError}`}
        </Notice>
        <Notice tone="warn">{warnings?.join('\n')}</Notice>
        <Screen {...route} status={status} />
      </main>
    </>
  )
}

let linkFailed = false

function App() {
  const [token, showToken] = useState(getToken)
  useEffect(() => signals.addEventListener('token', () => showToken(getToken())), [])
  const { access, error } = useAccess(token)
  if (access) {
    return (
      <SignedIn.Provider value={access}>
        <Dashboard access={access} />
      </SignedIn.Provider>
    )
  }
  return (
    <main>{token ? <Notice>{error?.message}</Notice> : <SignIn linkFailed={linkFailed} />}</main>
  )
}

async function takeSignInCode(): Promise<void> {
  const code = /^#sign-in=(.+)/.exec(location.hash)?.[1]
  if (!code) return
  location.replace('#/')
  // A link that has been used leaves whatever sign-in this browser already has.
  linkFailed = await signIn(code).then(
    () => false,
    () => !getToken(),
  )
  render(<App />, document.body)
}

addEventListener('hashchange', takeSignInCode)
// Signing in or out in one tab does so in all.
addEventListener('storage', () => signal('token'))
await takeSignInCode()
render(<App />, document.body)
