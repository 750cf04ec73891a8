import { join } from 'node:path'
import type { Side } from './compare.ts'
import {
  type Build,
  benchFile,
  buildPeer,
  installPeer,
  installPython,
  versionOf,
} from './install.ts'
import { measure } from './processes.ts'
import { readLines } from './trawld.ts'

export const CRAWLEE = '3.18.1'
const SCRAPY = { scrapy: '2.20.0', frostwork: '0.2.2', uvloop: '0.24.0' }

const DEBIAN_SCRAPY = { REQUEST_FINGERPRINTER_IMPLEMENTATION: '2.7' }

/** Settings that only the current Scrapy has, or whose defaults have changed. */
const CURRENT_SCRAPY = {
  // Downloads go through aiohttp on uvloop, not through Twisted.
  TWISTED_REACTOR_ENABLED: false,
  ASYNCIO_EVENT_LOOP: 'uvloop.Loop',
  SCHEDULER_PRIORITY_QUEUE: 'scrapy.pqueues.ScrapyPriorityQueue',
  // Otherwise the size of the pages in hand limits the requests at once.
  RESPONSE_MAX_ACTIVE_SIZE: 0,
  REMOTE_CONTROL_ENABLED: false,
}

const COLLY: Build = {
  sources: 'colly',
  pin: ['go.mod', /colly\/v2 v(\S+)/],
  tools: { go: 'https://go.dev/dl' },
  steps: [['go', 'build', '-mod=mod', '-buildvcs=false', '-o', 'peer']],
  product: 'peer',
}

const SPIDER: Build = {
  sources: 'spider-rs',
  pin: ['Cargo.toml', /^spider = .*?"=(.+?)"/m],
  tools: { cargo: 'https://rustup.rs', unshare: "Debian's util-linux" },
  steps: [
    ['cargo', 'fetch'],
    // The build script of spider_fingerprint compiles in a list from the web if it can reach it.
    [
      ...['unshare', '--net', '--map-root-user'],
      ...['cargo', 'build', '--release', '--offline', '--target-dir=target'],
    ],
  ],
  product: 'target/release/peer',
}

/**
 * What Scrapy's guide to broad crawls advises, but for its DownloaderAwarePriorityQueue, which costs
 * CPU time for every host and is slower here than the default.
 */
const BROAD_CRAWL = {
  REACTOR_THREADPOOL_MAXSIZE: 20,
  RETRY_ENABLED: false,
  REDIRECT_ENABLED: false,
}

/** A crawler whose command writes a JSON line for each page to the file `out`. */
function sideOf(name: string, command: (out: string) => string[]): Side {
  const out = `${name.replaceAll(' ', '-')}.jsonl`
  return {
    name,
    run: (dir) => measure(command(out), dir),
    result: (dir) => readLines(join(dir, out)),
  }
}

/** Two Scrapys and Crawlee, from one page on each host, with `perHost` requests at once to each. */
export function crawlers(starts: string[], perHost: number): Side[] {
  const isBroad = starts.length > 1
  const atOnce = starts.length * perHost
  const settings = {
    CONCURRENT_REQUESTS: atOnce,
    CONCURRENT_REQUESTS_PER_DOMAIN: perHost,
    ...(isBroad && BROAD_CRAWL),
  }
  const scrapy = (name: string, program: string[], own = {}) =>
    sideOf(name, (out) => [
      ...[...program, 'runspider', benchFile('peers/spider.py')],
      ...['-a', `starts=${starts}`, '-a', `out=${out}`],
      ...Object.entries({ ...settings, ...own }).flatMap((pair) => ['-s', pair.join('=')]),
    ])
  const crawlee = installPeer('crawlee.mjs', { '@crawlee/cheerio': CRAWLEE })
  return [
    scrapy(`Scrapy ${versionOf('scrapy', 'python3-scrapy', 'version')}`, ['scrapy'], DEBIAN_SCRAPY),
    scrapy(`Scrapy ${SCRAPY.scrapy}`, [installPython(SCRAPY), '-m', 'scrapy'], CURRENT_SCRAPY),
    sideOf(`Crawlee ${CRAWLEE}`, (out) => [
      ...[process.execPath, crawlee, `${starts}`, out],
      ...[`${atOnce}`, ...(isBroad ? [`${perHost}`] : [])],
    ]),
  ]
}

/** Colly and spider, from one page, with `atOnce` requests at once. */
export function compiledCrawlers(start: string, atOnce: number): Side[] {
  return Object.entries({ Colly: COLLY, spider: SPIDER }).map(([name, build]) => {
    const { program, version } = buildPeer(build)
    return sideOf(`${name} ${version}`, (out) => [program, start, out, `${atOnce}`])
  })
}
