import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createConnection } from 'mysql2/promise'
import postgres from 'postgres'
import type { Identity } from './certificates.ts'
import { programs } from './programs.ts'
import { freePort, Server } from './server.ts'

const PASSWORD = 'correct horse/battery'

function loginFor(url: string) {
  const urlWithPassword = url.replace('@', `:${encodeURIComponent(PASSWORD)}@`)
  return { options: { url, password: PASSWORD }, urlWithPassword }
}

/** Each call of `query` connects afresh, so it outlives a restart. */
function postgresAt(port: number) {
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`
  async function query(text: string, values: any[] = []): Promise<any[]> {
    const sql = postgres(url, { password: PASSWORD, max: 1, onnotice: () => {} })
    return [...(await sql.unsafe(text, values).finally(() => sql.end()))]
  }
  const login = loginFor(url)
  let databases = 0
  /** Resolves to the URL of an empty database. */
  async function newDatabase(options = ''): Promise<string> {
    const name = `database_${++databases}`
    await query(`CREATE DATABASE ${name} ${options}`)
    return login.urlWithPassword.replace(/postgres$/, name)
  }
  return { query, newDatabase, ...login }
}

interface PostgresSetup {
  tls?: Identity
  rules?: string[]
  clientCa?: string
}

function writeIdentity({ dir }: Server, { key, cert }: Identity) {
  const files = { key: join(dir, 'server.key'), cert: join(dir, 'server.pem') }
  writeFileSync(files.key, key, { mode: 0o600 })
  writeFileSync(files.cert, cert)
  return files
}

/** `rules` go before the usual lines of pg_hba.conf, and `clientCa` is PEM text. */
export async function startPostgres({ tls, rules = [], clientCa }: PostgresSetup = {}) {
  const bin = programs.postgres()
  const server = new Server()
  const port = await freePort()
  writeFileSync(join(server.dir, 'password'), PASSWORD)
  const login = ['-U', 'postgres', '--pwfile=password', '--auth=scram-sha-256']
  server.prepare([join(bin, 'initdb'), 'data', ...login, '-N', '-EUTF8', '--locale=C.UTF-8'])
  const client = postgresAt(port)
  const settings = [
    `unix_socket_directories=${server.dir}`,
    'TimeZone=Asia/Tokyo',
    'DateStyle=German',
  ]
  if (tls) {
    const { key, cert } = writeIdentity(server, tls)
    settings.push('ssl=on', `ssl_key_file=${key}`, `ssl_cert_file=${cert}`)
  }
  if (clientCa) {
    writeFileSync(join(server.dir, 'clients.pem'), clientCa)
    settings.push(`ssl_ca_file=${server.dir}/clients.pem`)
  }
  const hba = join(server.dir, 'data/pg_hba.conf')
  writeFileSync(hba, [...rules, readFileSync(hba, 'utf8')].join('\n'))
  const flags = ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`]
  await server.start({
    command: [join(bin, 'postgres'), ...flags, ...settings.map((text) => `--${text}`)],
    ready: () => client.query('SELECT 1'),
    signal: 'SIGQUIT',
  })
  /** Runs one of PostgreSQL's client programs, such as `pg_dump`, on the usual database. */
  function runClient(program: string, args: string[], input?: Buffer): Buffer {
    return execFileSync(join(bin, program), [...args, '-d', client.urlWithPassword], { input })
  }
  return { server, port, runClient, ...client }
}

/** PgBouncer in front of every database of the PostgreSQL at `target`, a port. */
export async function startPgbouncer(target: number, settings: Record<string, string | number>) {
  const { root, env } = programs.pgbouncer()
  const server = new Server()
  const port = await freePort()
  const all = {
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_type: 'scram-sha-256',
    auth_file: 'users',
    ...settings,
  }
  const lines = ['[databases]', `* = host=127.0.0.1 port=${target}`, '[pgbouncer]']
  for (const [name, value] of Object.entries(all)) lines.push(`${name} = ${value}`)
  writeFileSync(join(server.dir, 'pgbouncer.ini'), lines.join('\n'))
  writeFileSync(join(server.dir, 'users'), `"postgres" "${PASSWORD}"\n`)
  const client = postgresAt(port)
  await server.start({
    command: [join(root, 'usr/sbin/pgbouncer'), 'pgbouncer.ini'],
    env,
    ready: () => client.query('SELECT 1'),
  })
  const through = (url: string) => url.replace(`:${target}/`, `:${port}/`)
  return { server, through, options: client.options }
}

/** Debian 12 has no pgvector, so this is PGlite: PostgreSQL and pgvector built as WebAssembly. */
export async function startPgvector() {
  const home = programs.pglite()
  const server = new Server()
  const port = await freePort()
  const script = `
    import { createRequire } from 'node:module'
    const require = createRequire(${JSON.stringify(`${home}/`)})
    const { PGlite } = require('@electric-sql/pglite')
    const { vector } = require('@electric-sql/pglite-pgvector')
    const { PGLiteSocketServer } = require('@electric-sql/pglite-socket')
    const db = await PGlite.create({ extensions: { vector } })
    await new PGLiteSocketServer({ db, host: '127.0.0.1', port: ${port}, maxConnections: 9 }).start()`
  const client = postgresAt(port)
  await server.start({
    command: [process.execPath, '--input-type=module', '-e', script],
    ready: () => client.query('CREATE EXTENSION IF NOT EXISTS vector'),
    privileged: true,
  })
  return { server, ...client }
}

export async function startMariadb({ tls }: { tls?: Identity } = {}) {
  const mariadbd = programs.mariadb()
  const server = new Server()
  const port = await freePort()
  const common = ['--no-defaults', `--datadir=${server.dir}/data`, '--innodb-log-file-size=16M']
  server.prepare(['mariadb-install-db', ...common, '--force', '--skip-test-db'])
  writeFileSync(
    join(server.dir, 'init.sql'),
    `CREATE DATABASE IF NOT EXISTS shop CHARACTER SET utf8mb4;
     GRANT ALL ON *.* TO trawld@'127.0.0.1' IDENTIFIED BY '${PASSWORD}';\n`,
  )
  const url = `mysql://trawld@127.0.0.1:${port}/shop`
  async function query(text: string, values?: any[]): Promise<any> {
    const connection = await createConnection({ uri: url, password: PASSWORD, timezone: 'Z' })
    const [rows] = await connection.query(text, values).finally(() => connection.end())
    return rows
  }
  const files = tls && writeIdentity(server, tls)
  await server.start({
    command: [
      mariadbd,
      ...common,
      ...(files ? [`--ssl-key=${files.key}`, `--ssl-cert=${files.cert}`] : []),
      '--bind-address=127.0.0.1',
      `--port=${port}`,
      `--socket=${server.dir}/socket`,
      `--init-file=${server.dir}/init.sql`,
      '--skip-name-resolve',
      '--default-time-zone=+09:00',
    ],
    ready: () => query('SELECT 1'),
  })
  return { server, query, ...loginFor(url) }
}
