import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { SMTPServer } from 'smtp-server'
import { createInstance } from 'trawld/sdk/testing'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import email from '../../plugins/notification/email/index.ts'
import webhook from '../../plugins/notification/webhook/index.ts'
import git from '../../plugins/repository/git/index.ts'
import { createRepository, smartHttp } from '../../plugins/repository/git/test/repositories.ts'
import { project } from '../helpers/drop-ins.ts'
import { listen } from '../helpers/server.ts'
import { createAuthority, type Identity } from './certificates.ts'
import { startMariadb, startPostgres } from './databases.ts'
import { call } from './output-suite.ts'
import { readValue } from './read-value.ts'

const configured = createAuthority('configured')
const usual = createAuthority('usual')
const identity = usual.issue('server', 'IP:127.0.0.1')
afterEach(() => void vi.unstubAllEnvs())

async function serveTls(tls: Identity, handler) {
  const { url } = await listen(handler, createServer(tls))
  return url.replace('http', 'https')
}

const checker = (plugin: any, options) => async (network) => {
  const instance: any = await createInstance(plugin, options, { network })
  await instance.check(call).finally(instance.close)
}

/** Each starts a server, and resolves to a function that connects to it. */
const clients = {
  async HTTPS() {
    return checker(webhook, { url: await serveTls(identity, (_, response) => response.end()) })
  },
  async git() {
    const url = await serveTls(identity, smartHttp(createRepository({ a: 'a' }).path, 'git:secret'))
    return checker(git, { url, password: 'secret' })
  },
  async email() {
    const { key, cert } = identity
    const smtp = new SMTPServer({ key, cert, disableReverseLookup: true, closeTimeout: 1 })
    await once(smtp.on('error', () => {}).listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void smtp.close())
    const server = { host: '127.0.0.1', port: smtp.server.address().port, tls: 'starttls' }
    return checker(email, { ...server, from: 'a@example.org', to: ['b@example.org'] })
  },
  async PostgreSQL() {
    const { server, urlWithPassword } = await startPostgres({ tls: identity })
    onTestFinished(() => server.close())
    return (network) => readValue({ url: `${urlWithPassword}?sslmode=verify-full` }, "'a'", network)
  },
  async MySQL() {
    const { server, urlWithPassword } = await startMariadb({ tls: identity })
    onTestFinished(() => server.close())
    const url = `${urlWithPassword}?ssl={"verifyIdentity":true}`
    return (network) => readValue({ url }, "'a'", network)
  },
}

function hashedFolder(): string {
  const { dir } = project()
  copyFileSync(usual.file, join(dir, 'usual.pem'))
  execFileSync('openssl', ['rehash', dir])
  return dir
}

describe('network.ca adds to the authorities that are trusted', () => {
  const network = { ca: configured.cert }

  test.each(Object.keys(clients))('for %s', async (name) => {
    const connect = await clients[name]()
    await connect({ ca: usual.cert })
    await expect(connect(network)).rejects.toThrow()
    const places = {
      NODE_EXTRA_CA_CERTS: usual.file,
      SSL_CERT_FILE: usual.file,
      SSL_CERT_DIR: hashedFolder(),
    }
    for (const [variable, place] of Object.entries(places)) {
      vi.stubEnv(variable, place)
      await connect(network)
      vi.unstubAllEnvs()
    }
  })

  test("and to git's own", async () => {
    const connect = await clients.git()
    vi.stubEnv('GIT_SSL_CAINFO', usual.file)
    await connect(network)

    const config = join(project().dir, 'gitconfig')
    writeFileSync(config, `[http]\nsslCAInfo = ${usual.file}\n`)
    vi.stubEnv('GIT_SSL_CAINFO', undefined)
    vi.stubEnv('GIT_CONFIG_GLOBAL', config)
    await connect(network)
  })
})
