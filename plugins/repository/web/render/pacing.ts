import type { Attempt, Site } from '../site.ts'

const HEARTBEAT_MS = 250

/** Keeps an item from timing out during a wait that is no fault of its own. */
export async function keepingAlive<T>({ heartbeat }: Attempt, wait: Promise<T>): Promise<T> {
  const timer = heartbeat && setInterval(heartbeat, HEARTBEAT_MS)
  try {
    return await wait
  } finally {
    clearInterval(timer)
  }
}

/** What robots.txt says of a URL's origin, if it is obeyed. */
export async function robotsFor({ options, robots }: Site, url: URL, { attempt }: Attempt) {
  return options.obeyRobots ? robots.fileFor(url.origin, attempt) : undefined
}

/** Waits for a request's turn under its host's `Crawl-delay` and the job's `rate`. */
export async function pace(site: Site, url: URL, call: Attempt): Promise<void> {
  const isDelayed = (await robotsFor(site, url, call))?.crawlDelay
  await keepingAlive<unknown>(call, isDelayed ? site.admit(url, call) : site.throttle(url.host))
}

/** The daemon paces items apart from scripts' requests, so a shell is counted among those too. */
export async function paceShell(site: Site, url: URL, call: Attempt): Promise<void> {
  const hasHadTurn = (await robotsFor(site, url, call))?.crawlDelay
  if (!hasHadTurn) await pace(site, url, call)
}
