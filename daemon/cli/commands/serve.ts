import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { relative } from 'node:path'
import { OWNER } from '../../api/access.ts'
import { DOCS } from '../../api/docs-page.ts'
import { createServer } from '../../api/server.ts'
import { signInCodes } from '../../api/sign-in.ts'
import { type Config, loadConfig } from '../../config/load.ts'
import { connectionWarnings } from '../../definitions/connection-names.ts'
import { messageOf, TrawldError } from '../../errors.ts'
import { ConfigReloader } from '../../reload-config.ts'
import { announce, claim, heldBy, keptSecret, tokenFile, withdraw } from '../data-dir.ts'
import { openLog, scrubber } from '../logging.ts'
import { openInstallation } from '../open.ts'
import type { CommonFlags } from '../session.ts'
import { stopSignal } from '../stopping.ts'
import { print, printJson, styled } from '../terminal.ts'

/** Short of the ten seconds after which Docker kills. What is cut off is done again on the next start. */
const GRACE_MS = 8000
const NOTICE_MS = 1000
const HEALTH_CHECK_MS = 30_000

export interface ServeFlags extends CommonFlags {
  host?: string
  port?: number
}

function cannotListen(error: NodeJS.ErrnoException, host: string, port: number): TrawldError {
  const message =
    error.code === 'EADDRINUSE'
      ? `port ${port} on ${host} is taken`
      : `cannot listen on ${host}:${port}: ${messageOf(error)}`
  return new TrawldError('cannot_listen', `${message}; choose another with --host and --port`)
}

function greeting(url: string, config: Config, flags: ServeFlags, job?: string): string {
  const near = (path: string) => (relative('.', path).startsWith('..') ? path : relative('.', path))
  const options = [flags.config && `--config ${flags.config}`, flags.data && `--data ${flags.data}`]
  // npm sets this when it runs a script, in which case `trawld` may not be on the PATH.
  const trawld = (words: string) =>
    [process.env.npm_command ? 'npx trawld' : 'trawld', words, ...options].filter(Boolean).join(' ')
  const token = config.server.token
    ? 'the one in the configuration'
    : `in ${near(tokenFile(config.data))}`
  const { publicUrl = url } = config.server
  return [
    `${styled('bold', 'trawld')} is listening on ${url}`,
    `  Dashboard: ${styled('cyan', publicUrl + signInCodes.issue({ issuer: OWNER }))}`,
    `  Browse its API at ${publicUrl}${DOCS}; the token is ${token}.`,
    ...config.pluginDirs
      .slice(0, 1)
      .map((dir) => `  A plugin dropped in ${near(dir)} is live at once.`),
    '  Try, in another terminal:',
    `    ${trawld('status')}`,
    `    ${trawld(job ? 'search <words>' : 'run <url or folder>')}`,
    `    ${trawld('plugin new repository my-source')}`,
  ].join('\n')
}

export async function serve(flags: ServeFlags): Promise<number> {
  const signal = stopSignal()
  const config = await loadConfig(flags)
  const { host = config.server.host, port = config.server.port } = flags
  const found = await claim(config.data, 'serve')
  if ('holder' in found) throw heldBy(config.data, found.holder)

  const log = openLog(config.logLevel, { ...flags, serving: true })
  const open = await openInstallation({ config, store: found.store, log, scrubber })
  const { daemon, registry } = open
  const reloader = new ConfigReloader(open, flags)
  let app: Awaited<ReturnType<typeof createServer>> | undefined
  try {
    let kept = config.server.token || (await keptSecret(config.data, 'token'))
    const token = () => daemon.definitions.config.server.token || kept
    scrubber.learn([kept])
    app = await createServer(daemon, token, open.router)
    await daemon.validate()
    await app.listen({ host, port }).catch((error) => {
      throw cannotListen(error, host, port)
    })
    const served = daemon.serve()

    const bound = app.server.address() as AddressInfo
    const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[bound.address] ?? bound.address
    const url = `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${bound.port}`
    const notify = async () => {
      if (!daemon.definitions.config.server.token) kept = await keptSecret(config.data, 'token')
      await announce(config.data, { command: 'serve', url, token: token() })
    }
    daemon.listeners.add(() => void notify().catch((error) => log.error(messageOf(error))))
    await Promise.all([served, notify(), registry.watch(), reloader.start()])
    await open.startServing?.(url)
    for (const { source, error } of registry.list()) {
      if (error) log.warn(`${source} did not load: ${error}`)
    }
    for (const warning of connectionWarnings(daemon)) log.warn(warning)
    // An idle daemon writes nothing, and so would not notice.
    setInterval(() => void daemon.health.isWell(), HEALTH_CHECK_MS).unref()
    if (flags.json) printJson({ url, pid: process.pid })
    else print(greeting(url, config, flags, [...daemon.definitions.jobs.keys()][0]))

    if (!signal.aborted) await once(signal, 'abort')
    log.info('Stopping; unfinished runs go on at the next start')
    return 0
  } finally {
    daemon.listeners.clear()
    await reloader.close()
    await app?.close()
    await withdraw(config.data)
    await open.close(GRACE_MS, NOTICE_MS)
  }
}
