import { useAction } from '../action.ts'
import { request, setToken } from '../api.ts'
import { Heading, Notice } from '../parts/basics.tsx'
import { Form } from '../parts/filters.tsx'

/** Trades the token, or the code from a sign-in link, for the token. */
export async function signIn(secret: string): Promise<void> {
  setToken((await request<{ token: string }>('POST', '/sign-in', { token: secret })).token)
}

export function SignIn({ linkFailed }: { linkFailed: boolean }) {
  const { busy, error, act } = useAction()
  return (
    <section class="card welcome">
      <Heading title="Sign in" />
      <Notice tone="warn">{linkFailed && 'That link has been used, or has expired.'}</Notice>
      <p>
        Open the link that <code>trawld dashboard</code> prints; each works once. Or paste the API
        token, which is in the data directory unless the configuration sets it.
      </p>
      <Form class="row" onValues={({ token = '' }) => act(() => signIn(token.trim()))}>
        <input name="token" type="password" aria-label="Token" placeholder="Token" required />
        <button type="submit" class="primary" aria-disabled={busy}>
          Sign in
        </button>
      </Form>
      <Notice>{error && (error.status === 401 ? 'That is not the token.' : error.message)}</Notice>
    </section>
  )
}
