import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { programs } from './programs.ts'
import { accepts, freePort, Server } from './server.ts'

const PROXY_USER = 'ann'
export const PROXY_PASSWORD = 'open-sesame'

export interface ProxyRules {
  /** Asks for the user and password above. */
  login?: boolean
  /** Refuses every request. Squid then answers as `deny_info` is told here, if that is text. */
  refuse?: boolean | string
}

/** Proxies connect from this address, so that a server can tell their requests from direct ones. */
export const PROXY_ADDRESS = '127.0.0.2'

async function startSquid(server: Server, port: number, { login, refuse }: ProxyRules) {
  const { root, env } = programs.squid()
  const lines = [
    `http_port 127.0.0.1:${port}`,
    `tcp_outgoing_address ${PROXY_ADDRESS}`,
    'udp_incoming_address 127.0.0.1',
    'visible_hostname proxy.test',
    'mime_table /dev/null',
    `icon_directory ${root}/usr/share/squid/icons`,
    `error_directory ${root}/usr/share/squid-langpack/en`,
    `unlinkd_program ${root}/usr/lib/squid/unlinkd`,
    'pinger_enable off',
    'pid_filename none',
    'access_log none',
    'cache_log /dev/null',
    'netdb_filename none',
    // It keeps what a response allows it to, in memory.
    'cache_mem 8 MB',
    'shutdown_lifetime 0 seconds',
    'acl anyone src 127.0.0.0/8',
  ]
  if (login) {
    const hash = execFileSync('openssl', ['passwd', '-apr1', PROXY_PASSWORD])
    writeFileSync(join(server.dir, 'users'), `${PROXY_USER}:${hash}`)
    lines.push(
      `auth_param basic program ${root}/usr/lib/squid/basic_ncsa_auth ${server.dir}/users`,
      'acl known proxy_auth REQUIRED',
      'http_access deny !known',
    )
  }
  if (typeof refuse === 'string') lines.push(`deny_info ${refuse} anyone`)
  lines.push(`http_access ${refuse ? 'deny' : 'allow'} anyone`)
  writeFileSync(join(server.dir, 'squid.conf'), `${lines.join('\n')}\n`)
  await server.start({
    command: [
      `${root}/usr/sbin/squid`,
      '-N',
      '-d1',
      '-n',
      `trawld${port}`,
      '-f',
      `${server.dir}/squid.conf`,
    ],
    env,
    ready: () => accepts(port),
    // Killed outright, it would leave its shared memory behind.
    signal: 'SIGTERM',
  })
}

async function startTinyproxy(server: Server, port: number, { login, refuse }: ProxyRules) {
  const { root, env } = programs.tinyproxy()
  const lines = ['Listen 127.0.0.1', `Port ${port}`, `Bind ${PROXY_ADDRESS}`, 'Timeout 60']
  if (login) lines.push(`BasicAuth ${PROXY_USER} ${PROXY_PASSWORD}`)
  if (refuse) lines.push('Deny 127.0.0.0/8')
  writeFileSync(join(server.dir, 'tinyproxy.conf'), `${lines.join('\n')}\n`)
  await server.start({
    command: [`${root}/usr/bin/tinyproxy`, '-d', '-c', 'tinyproxy.conf'],
    env,
    ready: () => accepts(port),
  })
}

const starters = { squid: startSquid, tinyproxy: startTinyproxy }
export type ProxyName = keyof typeof starters

export async function startProxy(name: ProxyName, rules: ProxyRules = {}) {
  const server = new Server()
  const port = await freePort()
  await starters[name](server, port, rules)
  return {
    server,
    url: `http://127.0.0.1:${port}`,
    urlWith: (password: string) => `http://${PROXY_USER}:${password}@127.0.0.1:${port}`,
  }
}
