import { afterAll, beforeAll, expect, test } from 'vitest'
import { createAuthority } from './certificates.ts'
import { startMariadb } from './databases.ts'
import { readValue } from './read-value.ts'

const TRANSPORT = `SELECT IF(variable_value = '', 'plain', 'tls')
  FROM information_schema.session_status WHERE variable_name = 'Ssl_cipher'`

const authority = createAuthority('ours')
const network = { ca: authority.cert }
const verified = { verifyIdentity: true }

const servers = {} as Record<string, Awaited<ReturnType<typeof startMariadb>>>
beforeAll(async () => {
  servers.byAddress = await startMariadb({ tls: authority.issue('address', 'IP:127.0.0.1') })
  servers.byName = await startMariadb({ tls: authority.issue('name', 'DNS:localhost') })
  servers.plain = await startMariadb()
})
afterAll(() => Promise.all(Object.values(servers).map(({ server }) => server.close())))

function transport(server: string, ssl?: unknown, settings = {}, host = '127.0.0.1') {
  const { url, password } = servers[server].options
  const query = ssl === undefined ? '' : `?ssl=${encodeURIComponent(JSON.stringify(ssl))}`
  return readValue({ url: url.replace('127.0.0.1', host) + query, password }, TRANSPORT, settings)
}

test('verifyIdentity accepts a certificate for the address', async () => {
  expect(await transport('byAddress', { ...verified, ca: authority.cert })).toBe('tls')
})

test('verifyIdentity refuses a certificate for localhost at an address', async () => {
  const ssl = { ...verified, ca: authority.cert }
  await expect(transport('byName', ssl)).rejects.toThrow('127.0.0.1 is not in')
  expect(await transport('byName', ssl, {}, 'localhost')).toBe('tls')
})

test('network.ca is trusted', async () => {
  await expect(transport('byName', verified, {}, 'localhost')).rejects.toThrow('certificate')
  expect(await transport('byName', verified, network, 'localhost')).toBe('tls')
})

test('ssl=true checks the name too', async () => {
  expect(await transport('byAddress', true, network)).toBe('tls')
  await expect(transport('byName', true, network)).rejects.toThrow('127.0.0.1 is not in')
})

test('TLS is used where it is offered, unless the URL says otherwise', async () => {
  expect(await transport('byName')).toBe('tls')
  expect(await transport('plain')).toBe('plain')
  expect(await transport('byName', false)).toBe('plain')
  await expect(transport('plain', verified, network)).rejects.toThrow('secure connection')
})
