import { randomUUID } from 'node:crypto'
import { readFile, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { NetworkSettings } from 'trawld/sdk'
import { chooseProxy, trustedAuthorities } from 'trawld/sdk/http'
import { type RunOptions, run } from './command.ts'

export interface Login {
  username: string
  password?: string
}

type Access = Required<Pick<RunOptions, 'settings' | 'env'>>

/** The credentials, proxy and certificate authorities for a URL, as git takes them. */
export async function accessTo(
  url: string,
  folder: string,
  login: Login,
  network: NetworkSettings,
): Promise<Access> {
  const access: Access = { settings: [['gc.autoDetach', 'false']], env: {} }
  if (/^https?:/i.test(url)) {
    addLogin(access, new URL(url), login)
    addProxy(access, new URL(url), network)
    await addAuthorities(access, url, folder, network)
  } else {
    await addBatchMode(access, folder)
  }
  return access
}

/** A value from the user's git configuration, or `''`. Git fails for one that is not set. */
function readSetting(folder: string, args: string[]): Promise<string> {
  return run(folder, ['config', ...args]).catch(() => '')
}

function addLogin({ settings, env }: Access, url: URL, { username, password }: Login): void {
  if (!password) return
  // Unlike an extra header, a helper for one origin gives nothing to a redirect's target. The
  // empty one before it keeps the user's own helpers from storing the password.
  const answer = `printf 'username=%s\\npassword=%s\\n' "$TRAWLD_GIT_USER" "$TRAWLD_GIT_PASSWORD"`
  settings.push(['credential.helper', ''])
  settings.push([`credential.${url.origin}.helper`, `!f() { ${answer}; }; f`])
  Object.assign(env, { TRAWLD_GIT_USER: username, TRAWLD_GIT_PASSWORD: password })
}

/** Git reads the variables by other rules, so it is told the route that other plugins would take. */
function addProxy({ settings, env }: Access, url: URL, network: NetworkSettings): void {
  const { proxy, noProxy, isExempt } = chooseProxy(url, network)
  const host = url.hostname.replace(/[[\]]/g, '')
  env.no_proxy = isExempt && noProxy !== '*' ? `${host},${noProxy}` : noProxy
  env.NO_PROXY = env.no_proxy
  if (!proxy) return
  if (network.proxy) settings.push(['http.proxy', proxy])
  else env[url.protocol === 'https:' ? 'https_proxy' : 'http_proxy'] = proxy

  // Git would give the proxy's password to the user's helpers to store.
  const { protocol, host: proxyHost, password } = new URL(proxy)
  if (password) settings.push([`credential.${protocol}//${proxyHost}.helper`, ''])
}

async function addAuthorities(
  { env }: Access,
  url: string,
  folder: string,
  network: NetworkSettings,
): Promise<void> {
  const trusted = trustedAuthorities(network)
  if (!trusted) return
  // Git takes one file, so the one that it would have used is copied in.
  const ownFile =
    process.env.GIT_SSL_CAINFO ||
    (await readSetting(folder, ['--type=path', '--get-urlmatch', 'http.sslCAInfo', url]))
  const own = await readFile(ownFile, 'utf8').catch(() => '')

  // Renamed into place, since another runner's git may be reading it.
  const file = join(folder, 'authorities.pem')
  const draft = `${file}.${randomUUID()}`
  await writeFile(draft, [...trusted, own].join('\n'))
  await rename(draft, file)
  env.GIT_SSL_CAINFO = file
  if (!process.env.GIT_PROXY_SSL_CAINFO) env.GIT_PROXY_SSL_CAINFO = file
}

/** With no terminal, ssh would open a dialog, or try empty passwords and get the daemon banned. */
async function addBatchMode({ env }: Access, folder: string): Promise<void> {
  const { GIT_SSH_COMMAND, GIT_SSH } = process.env
  const own = GIT_SSH_COMMAND || (await readSetting(folder, ['--get', 'core.sshCommand']))
  if (!own && GIT_SSH) return
  const command = own || 'ssh'
  // Any other program may not know the option.
  if (/^(\S*\/)?ssh(\s|$)/.test(command)) env.GIT_SSH_COMMAND = `${command} -o BatchMode=yes`
}
