import { expect, test } from 'vitest'
import { listen } from '../../../test/helpers/server.ts'
import { chainProject } from './test/chain-project.ts'
import { startStore } from './test/store.ts'

// Through the built command, since Amazon's library reads the environment, and is bundled.

const HOUR = 3_600_000

/** Stands in for the instance metadata service, a container's credentials endpoint, and STS. */
async function setUp(lifetimes: number[]) {
  const store = await startStore({ 'a.txt': 'words' })
  let issued = 0
  const { url } = await listen(({ url: path = '', method }, response) => {
    if (path === '/latest/api/token') return void response.end('session')
    if (path.endsWith('/security-credentials/')) return void response.end('reader')
    const lifetime = lifetimes[issued++]
    if (!lifetime) return void response.writeHead(404).end()
    const Expiration = new Date(Date.now() + lifetime).toISOString()
    const keys = { AccessKeyId: 'KEY', SecretAccessKey: 'SECRET', Expiration }
    const token = `${method} ${path} ${issued}`
    if (method === 'GET') return void response.end(JSON.stringify({ ...keys, Token: token }))
    const fields = Object.entries({ ...keys, SessionToken: token })
    const xml = fields.map(([name, value]) => `<${name}>${value}</${name}>`).join('')
    const action = 'AssumeRoleWithWebIdentity'
    const result = `<${action}Result><Credentials>${xml}</Credentials></${action}Result>`
    response.end(`<${action}Response>${result}</${action}Response>`)
  })
  const tokens = () => store.requests.map(({ headers }) => headers['x-amz-security-token'])
  return { url, tokens, here: chainProject(store.options, url) }
}

test.each([
  ['an instance', () => ({}), 'GET /latest/meta-data/iam/security-credentials/reader 1'],
  ['a container', (url) => ({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/task` }), 'GET /task 1'],
  [
    'a web identity',
    () => ({ AWS_WEB_IDENTITY_TOKEN_FILE: 'jwt', AWS_ROLE_ARN: 'arn:aws:iam::1:role/reader' }),
    'POST / 1',
  ],
])('uses the role of %s, and asks for it once', async (_, envFor, token) => {
  const { url, here, tokens } = await setUp([HOUR])
  here.write({ jwt: 'a.b.c' })
  Object.assign(here.env, envFor(url))
  const { code, stdout, stderr } = await here.cli('run', 'docs')
  expect([code, here.texts()], stdout + stderr).toEqual([0, { 'a.txt': 'words' }])
  expect(tokens()).toEqual([token, token])
  expect(stdout + stderr).not.toMatch(/Warning/)
})

test('renews credentials that are about to expire', async () => {
  const { here, tokens } = await setUp([30_000, HOUR])
  await here.cli('run', 'docs')
  expect(tokens().map((token) => token.at(-1))).toEqual(['1', '2'])
})

test('fails the run, and asks nothing of the store, when there are no credentials', async () => {
  const { here, tokens } = await setUp([])
  const { code, stdout, stderr } = await here.cli('run', 'docs')
  expect(stdout + stderr).toContain('`credentialChain` got no credentials')
  expect([code, tokens()]).toEqual([1, []])
})
