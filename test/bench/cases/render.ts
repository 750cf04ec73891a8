import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { buildSync } from 'esbuild'
import { findBrowser } from '../../../plugins/repository/web/render/executable.ts'
import { compare, fastestOf, methodOf, rowOf, type Side } from '../compare.ts'
import { CRAWLEE } from '../crawlers.ts'
import { installPeer, versionOf } from '../install.ts'
import { measure } from '../processes.ts'
import { printSection, printTable } from '../report.ts'
import type { Case } from '../settings.ts'
import { firstRun, readLines } from '../trawld.ts'

const REACT = '19.3.1'
const PLAYWRIGHT = '1.66.1'
/** trawld's default for one host. */
const AT_ONCE = 4

const SHELL = `<!doctype html><meta charset="utf-8"><title>App</title><script defer src="/app.js"></script>
<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>`

function articleOf(number: number, pages: number) {
  const sentence = (at: number) => `This is sentence ${at} of page ${number}, which a script drew.`
  const paragraph = (at: number) => [0, 1, 2, 3, 4].map((n) => sentence(at * 5 + n)).join(' ')
  return {
    title: `Page ${number}`,
    paragraphs: Array.from({ length: 10 }, (_, at) => paragraph(at)),
    links: Array.from({ length: 10 }, (_, at) => `/pages/${(number * 10 + at + 1) % pages}`),
  }
}

async function serveApp(pages: number) {
  const entry = installPeer('scripted-app.jsx', { react: REACT, 'react-dom': REACT })
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    jsx: 'automatic',
    write: false,
  })
  const server = createServer(({ url = '' }, response) => {
    const send = (type: string, body: string) =>
      response.writeHead(200, { 'content-type': type, 'cache-control': 'max-age=3600' }).end(body)
    const [, isData, number] = /^(\/api)?\/pages\/(\d+)$/.exec(url) ?? []
    if (isData) send('application/json', JSON.stringify(articleOf(Number(number), pages)))
    else if (number) send('text/html', SHELL)
    else if (url === '/app.js') send('text/javascript', outputFiles[0].text)
    else response.writeHead(404).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server
}

/** The sides must agree on each page's words. */
const wordsOf = ({ id, text }) => `${id} ${text.match(/\w+/g).join(' ')}`

function crawlee(start: string, atOnce: number): Side {
  const peer = installPeer('crawlee-playwright.mjs', {
    '@crawlee/playwright': CRAWLEE,
    playwright: PLAYWRIGHT,
  })
  return {
    name: `Crawlee ${CRAWLEE}, ${atOnce} at once`,
    run: (dir) =>
      measure([process.execPath, peer, start, 'crawlee.jsonl', `${atOnce}`, findBrowser()], dir),
    result: (dir) => readLines(join(dir, 'crawlee.jsonl'), wordsOf),
  }
}

export const render: Case = async (settings, dir) => {
  const chromium = versionOf(findBrowser(), 'chromium')
  const server = await serveApp(settings.scriptedPages)
  try {
    const start = `http://127.0.0.1:${(server.address() as AddressInfo).port}/pages/0`
    const job = {
      repository: { use: 'web', urls: [start] },
      throttles: [{ bin: '*', concurrency: AT_ONCE }],
    }
    const rivals = settings.alone ? [] : [AT_ONCE, 2 * AT_ONCE].map((it) => crawlee(start, it))
    const standings = await compare(
      [firstRun('trawld into `jsonl`', job, wordsOf), ...rivals],
      settings,
      dir,
    )
    const baseline = fastestOf(standings, rivals)
    printSection(
      'Sites that need scripts',
      `${baseline.results} pages of a React ${REACT} application, each of which fetches its text, ` +
        `in Chromium ${chromium}. trawld takes ${AT_ONCE} at once. ${methodOf(settings)}`,
    )
    // The browsers' time and memory are not counted as their parents', so those columns are left out.
    const rows = standings.map((standing) => rowOf(standing, 'pages', baseline))
    printTable(rows.map(({ side, seconds, range, speed }) => ({ side, seconds, range, speed })))
  } finally {
    server.close().closeAllConnections()
  }
}
