import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Browser } from 'playwright-core'
import { findBrowser, NoBrowserError } from './executable.ts'
import { startJanitor } from './janitor.ts'

/** Requests are intercepted before they come to this, so it stops only what cannot be. */
const NO_NETWORK = [
  '--proxy-server=http://nowhere.invalid',
  '--proxy-bypass-list=<-loopback>',
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
]

/** This list replaces Playwright's. */
const DISABLED_FEATURES = [
  // A new frame for each document makes a navigation half as slow again.
  'RenderDocument',
  // These start processes that no page uses.
  'SpareRendererForSitePerProcess',
  'PreloadTopChromeWebUI',
  'InitialWebUI',
  'WebUIReloadButton',
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxFullPopup',
  // Playwright turns these off too, as they upset automation or call home.
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AimEnabled',
  'PreconnectToSearch',
  'PaintHolding',
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  // These two send to the local network by multicast.
  'MediaRouter',
  'WebRtcHideLocalIpsWithMdns',
  'OptimizationHints',
  'NetworkTimeServiceQuerying',
  'Translate',
]

const FLAGS = [
  ...NO_NETWORK,
  `--disable-features=${DISABLED_FEATURES}`,
  '--disable-gpu',
  '--block-new-web-contents',
  '--js-flags=--max-old-space-size=512',
]

/** Chromium makes a socket below its folder, and a socket's path has at most 107 bytes. */
const MAX_TMPDIR_LENGTH = 40

/** The daemon's other variables may hold secrets. */
const INHERITED = /^(?:path|lang|lc_\w+|tz|ld_library_path|systemroot|windir|\w*appdata)$/i

function environment(folder: string): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name))
  const places = { TMPDIR: folder, TEMP: folder, XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder }
  return { ...Object.fromEntries(inherited), HOME: process.env.HOME, ...places }
}

function launchFault(executable: string, { message }: Error): NoBrowserError {
  const reason = /sandboxing failed|no usable sandbox/i.test(message)
    ? 'its sandbox needs user namespaces, which this user is denied'
    : message.split('\n', 1)[0]?.replace(/^\w+\.\w+: /, '')
  return new NoBrowserError(`${executable} did not start (${reason})`)
}

async function processIdOf(browser: Browser): Promise<number | undefined> {
  const session = await browser.newBrowserCDPSession()
  const { processInfo } = await session.send('SystemInfo.getProcessInfo')
  return processInfo.find(({ type }) => type === 'browser')?.id
}

export interface RunningBrowser {
  browser: Browser
  /** Ends it, whatever state it is in, and removes its files. */
  kill(): Promise<void>
}

/** Starts the machine's browser with no network, and with all its files in one temporary folder. */
export async function launchBrowser(): Promise<RunningBrowser> {
  const executablePath = findBrowser()
  const { chromium } = await import('playwright-core')
  const isTooLong = process.platform === 'linux' && tmpdir().length > MAX_TMPDIR_LENGTH
  const folder = mkdtempSync(join(isTooLong ? '/tmp' : tmpdir(), 'trawld-browser-'))
  const janitor = startJanitor(folder)
  try {
    const context = await chromium.launchPersistentContext(join(folder, 'profile'), {
      executablePath,
      artifactsDir: folder,
      args: FLAGS,
      ignoreDefaultArgs: ['--disable-popup-blocking', '--disable-ipc-flooding-protection'],
      env: environment(folder),
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: 60_000,
    })
    const browser = context.browser() as Browser
    const pid = await processIdOf(browser)
    if (pid) janitor.watch(pid)
    browser.on('disconnected', janitor.cleanUp)
    return { browser, kill: janitor.cleanUp }
  } catch (error) {
    await janitor.cleanUp()
    throw launchFault(executablePath, error as Error)
  }
}
