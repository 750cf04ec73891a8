import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { createInstance } from 'trawld/sdk/testing'
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import output from '../../plugins/output/postgres/index.ts'
import { project } from '../helpers/drop-ins.ts'
import { createAuthority } from './certificates.ts'
import { daemon, machine } from './cluster.ts'
import { startPostgres } from './databases.ts'
import { call } from './output-suite.ts'
import { programs } from './programs.ts'
import { readValue } from './read-value.ts'

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']
const TRANSPORT = `SELECT CASE WHEN ssl THEN 'tls' ELSE 'plain' END
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`

const ours = createAuthority('ours')
const other = createAuthority('other')
const client = ours.issue('postgres', 'DNS:client')
const network = { ca: ours.cert }

type Postgres = Awaited<ReturnType<typeof startPostgres>>
const servers = {} as Record<'on' | 'off' | 'misnamed', Postgres>
beforeAll(async () => {
  servers.on = await startPostgres({
    tls: ours.issue('server', 'IP:127.0.0.1'),
    clientCa: ours.cert,
    rules: [
      'hostnossl tls_only all all reject',
      'hostssl plain_only all all reject',
      'hostssl by_certificate all all cert',
      'hostnossl by_certificate all all reject',
    ],
  })
  for (const name of ['tls_only', 'plain_only', 'by_certificate']) {
    await servers.on.query(`CREATE DATABASE ${name}`)
  }
  servers.off = await startPostgres()
  servers.misnamed = await startPostgres({ tls: ours.issue('elsewhere', 'DNS:db.example.org') })
})
afterAll(() => Promise.all(Object.values(servers).map(({ server }) => server.close())))
afterEach(() => void vi.unstubAllEnvs())

const urlOf = (server: string, query = '', database = 'postgres') =>
  `${servers[server].urlWithPassword.replace(/postgres$/, database)}?${query}`

const transport = (url: string, settings = {}) => readValue({ url }, TRANSPORT, settings)

function transportOfLibpq(url: string): string {
  const psql = join(programs.postgres(), 'psql')
  const { stdout } = spawnSync(psql, ['-XAtw', '-c', TRANSPORT, url.replace(/\?$/, '')])
  return stdout.toString().trim() || 'refused'
}

describe.each([
  ['on', 'postgres'],
  ['on', 'tls_only'],
  ['on', 'plain_only'],
  ['off', 'postgres'],
  ['misnamed', 'postgres'],
])('with TLS %s, in the database %s', (server, database) => {
  test.each([
    ['no root certificate', []],
    ['the right root certificate', [`sslrootcert=${ours.file}`]],
    ['a wrong root certificate', [`sslrootcert=${other.file}`]],
  ])('every sslmode does as libpq does, given %s', async (_, root) => {
    const queries = MODES.map((mode) => [`sslmode=${mode}`, ...root].join('&'))
    if (root.length === 0) queries.push('')
    for (const query of queries) {
      const url = urlOf(server, query, database)
      const found = await transport(url).catch(() => 'refused')
      expect.soft(found, query).toBe(transportOfLibpq(url))
    }
  })
})

test('a root certificate with no sslmode is never passed over', async () => {
  await expect(transport(urlOf('on', `sslrootcert=${other.file}`))).rejects.toThrow('certificate')
  await expect(transport(urlOf('off', `sslrootcert=${ours.file}`))).rejects.toThrow('SSL')
})

test("libpq's variables and its folder in the home directory count", async () => {
  const { dir } = project()
  vi.stubEnv('HOME', dir)
  vi.stubEnv('PGSSLMODE', 'verify-full')
  await expect(transport(urlOf('on'))).rejects.toThrow('certificate')
  mkdirSync(join(dir, '.postgresql'))
  copyFileSync(ours.file, join(dir, '.postgresql/root.crt'))
  expect(await transport(urlOf('on'))).toBe('tls')
  vi.stubEnv('PGSSLROOTCERT', other.file)
  await expect(transport(urlOf('on'))).rejects.toThrow('certificate')
  expect(await transport(urlOf('on', 'sslmode=disable'))).toBe('plain')
})

test.each(['allow', 'prefer', 'require'])('%s logs in with a client certificate', async (mode) => {
  const query = `sslmode=${mode}&sslcert=${client.file}&sslkey=${client.keyFile}`
  expect(await transport(urlOf('on', query, 'by_certificate'))).toBe('tls')
})

test('a refusal over TLS is not hidden by the one that follows without it', async () => {
  await expect(transport(urlOf('on', '', 'by_certificate'))).rejects.toThrow('client certificate')
})

test('a login is bound to the channel when TLS is only preferred', async () => {
  expect(await transport(urlOf('on', 'channel_binding=require'))).toBe('tls')
})

test('a Unix socket ignores sslmode', async () => {
  const { server, port } = servers.on
  const url = urlOf('on', `host=${server.dir}&port=${port}&sslmode=require`)
  expect(await transport(url)).toBe('plain')
})

test('a misspelt sslmode is refused', async () => {
  await expect(transport(urlOf('on', 'sslmode=verify_full'))).rejects.toThrow('sslmode must be')
})

describe('network.ca', () => {
  const verified = (server = 'on') => urlOf(server, 'sslmode=verify-full')

  test('is trusted by the repository, for the right name only', async () => {
    expect(await transport(verified(), network)).toBe('tls')
    await expect(transport(verified('misnamed'), network)).rejects.toThrow('altnames')
  })

  test('does not widen a root certificate that the URL names', async () => {
    const url = `${verified()}&sslrootcert=${other.file}`
    await expect(transport(url, network)).rejects.toThrow('certificate')
  })

  test('is trusted by the output', async () => {
    const instance = await createInstance(output, { url: verified() }, { network })
    await instance.check?.(call).finally(instance.close)
  })

  test('is trusted by the store', async () => {
    const { stderr } = await machine('a', { store: verified() }).cli('status')
    expect(stderr).toContain('certificate')
    const trusting = await daemon('a', { store: verified(), network: { ca: ours.file } })
    expect((await trusting.api('GET', 'status')).daemons).toHaveLength(1)
  })
})

test('the store prefers TLS', async () => {
  const trusting = await daemon('a', { store: urlOf('on', '', 'tls_only') })
  expect((await trusting.api('GET', 'status')).daemons).toHaveLength(1)
})
