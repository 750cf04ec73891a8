// Crawlee's PlaywrightCrawler at its fastest: storage in memory, full concurrency from the start,
// one browser whose pages share a cache, and no sessions, fingerprints or logging. It is told which
// element to wait for. Usage: node crawlee-playwright.mjs URL FILE CONCURRENCY BROWSER
import { createWriteStream } from 'node:fs'
import { Configuration, LogLevel, log, PlaywrightCrawler } from '@crawlee/playwright'

const [start, out, concurrency, executablePath] = process.argv.slice(2)
const seen = new Set([start])
const file = createWriteStream(out)

function readWhenDrawn() {
  const main = document.querySelector('main')
  if (!main) return undefined
  const text = [...main.children].map((block) => block.textContent).join('\n')
  return { text, links: [...document.links].map((link) => link.href) }
}

log.setLevel(LogLevel.ERROR)
const crawler = new PlaywrightCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    useSessionPool: false,
    persistCookiesPerSession: false,
    ignoreIframes: true,
    ignoreShadowRoots: true,
    browserPoolOptions: { useFingerprints: false, retireBrowserAfterPageCount: 1e6 },
    launchContext: {
      launchOptions: {
        executablePath,
        args: ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
      },
    },
    preNavigationHooks: [
      (_, options) => {
        options.waitUntil = 'commit'
      },
    ],
    async requestHandler({ page, request }) {
      const found = await page.waitForFunction(readWhenDrawn, null, { polling: 10 })
      const { text, links } = await found.jsonValue()
      file.write(`${JSON.stringify({ id: request.url, text })}\n`)
      const urls = links.filter((url) => !seen.has(url) && seen.add(url))
      if (urls.length > 0) await crawler.requestQueue.addRequests(urls.map((url) => ({ url })))
    },
  },
  new Configuration({ persistStorage: false }),
)
await crawler.run([start])
file.end()
