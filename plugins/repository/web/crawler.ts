import type { Exclusion, PluginContext, Repository } from 'trawld/sdk'
import { describeStatus } from 'trawld/sdk/http'
import { outcomeForRefusal } from 'trawld/sdk/web'
import { unlessKeyed } from './keyed-ids.ts'
import { unlessDated } from './lastmod.ts'
import type { Options } from './options.ts'
import { Pages } from './pages.ts'
import { refusalOfPushed } from './pushed.ts'
import { type Attempt, Site } from './site.ts'
import { discoverSitemaps, isSitemap, readSitemap, sitemapItem } from './sitemaps.ts'
import { trapIn } from './traps.ts'

/** How many origins are asked at once, when seeding or checking. */
const PARALLEL_ORIGINS = 128

async function forEachInParallel<T>(values: Iterable<T>, action: (value: T) => Promise<unknown>) {
  const waiting = [...values].values()
  const work = async () => {
    for (const value of waiting) await action(value)
  }
  await Promise.all(Array.from({ length: PARALLEL_ORIGINS }, work))
}

async function check(site: Site, call: Attempt): Promise<void> {
  await site.checkAccess(call)
  site.refresh()
  await forEachInParallel(site.scope.seeds.values(), async (seed) => {
    const refusal = await site.admit(seed.url, call)
    if (refusal) throw new Error(`cannot crawl ${seed.url}: ${refusal}`)
    const landing = await site.seedRedirects.follow(seed, call)
    if (landing.status >= 400) throw new Error(describeStatus(landing))
    const fault = await site.seedRedirects.faultOf(seed, call)
    if (fault) throw new Error(fault)
  })
}

async function explain(site: Site, target: string, call: Attempt): Promise<Exclusion | undefined> {
  const url = site.scope.normalize(site.keys.conceal(target))
  if (!url) return undefined
  const id = url.href
  // The rules that need no server still deserve an answer while the site is down.
  await site.seedRedirects.followNear(url, call).catch(() => {})
  const trap = trapIn(url)
  const reason = site.scope.refusal(url) ?? (trap && `a crawler trap: ${trap}`)
  if (reason) return { id, reason }
  return { id, reason: await site.admit(url, call).catch((error: Error) => error.message) }
}

export async function createCrawler(given: Options, context: PluginContext): Promise<Repository> {
  const site = await Site.open(given, context)
  const { options } = site
  const pages = new Pages(site, context.log)

  return {
    async seed({ queue }) {
      site.refresh()
      const { seeds } = site.scope
      await queue.enqueue([...seeds.keys(), ...options.sitemaps.flatMap((url) => sitemapItem(url))])
      if (!options.discoverSitemaps) return
      const origins = new Set([...seeds.values()].map((seed) => seed.url.origin))
      await forEachInParallel(origins, async (origin) => {
        await queue.enqueue(await discoverSitemaps(site, origin, context.state))
      })
    },

    async process(item, { signal, queue }) {
      const call = { signal, attempt: item.attempt, heartbeat: queue.heartbeat }
      const refusal = refusalOfPushed(site, item)
      if (refusal) return { status: 'skipped', reason: refusal }
      if (isSitemap(item)) return readSitemap(site, item, call)
      try {
        return await unlessKeyed(item, site.keys, (page) =>
          unlessDated(page, (dated) => pages.process(dated, call, queue)),
        )
      } catch (error) {
        return outcomeForRefusal(error, item)
      }
    },

    check: (call) => check(site, call),
    explain: (target, call) => explain(site, target, call),
    close: () => site.close(),
  }
}
