import { render } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { SignedIn, useAccess } from './access.ts'
import { getToken, signal, signals } from './api.ts'
import { finishConsent } from './consent.ts'
import { Dashboard } from './dashboard.tsx'
import { ignoreSecondClicks, keepFocus } from './focus.ts'
import { Notice } from './parts/basics.tsx'
import { SignIn, signIn } from './screens/sign-in.tsx'
import { rememberScrolling } from './scrolling.ts'

const connected = await finishConsent()
let linkFailed = false

function App() {
  const [token, showToken] = useState(getToken)
  useEffect(() => signals.addEventListener('token', () => showToken(getToken())), [])
  const { access, error } = useAccess(token)
  if (access) {
    return (
      <SignedIn.Provider value={access}>
        <Dashboard access={access} connected={connected} />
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
  // A used link is no failure if this browser is signed in already.
  linkFailed = await signIn(code).then(
    () => false,
    () => !getToken(),
  )
  render(<App />, document.body)
}

keepFocus()
ignoreSecondClicks()
rememberScrolling()
addEventListener('hashchange', takeSignInCode)
// Signing in or out in one tab does so in all.
addEventListener('storage', () => signal('token'))
await takeSignInCode()
render(<App />, document.body)
