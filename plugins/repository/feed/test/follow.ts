import { createTestJob } from 'trawld/sdk/testing'
import { onTestFinished } from 'vitest'
import { type Route, serve } from '../../web/test/site.ts'
import feed from '../index.ts'

export const item = (guid: string, text = `about ${guid}`, link = `/${guid}`) =>
  `<item><guid>${guid}</guid><link>${link}</link><description>${text}</description></item>`
export const rss = (...items: string[]) =>
  `<rss version="2.0"><channel><title>News</title>${items.join('')}</channel></rss>`

/** Serves feeds, and reads them once. */
export async function follow(routes: Record<string, Route>, options = {}, paths = ['/feed']) {
  const site = await serve(routes)
  const job = await createTestJob({
    repository: [feed, { urls: paths.map((path) => site.origin + path), ...options }],
    transformations: [],
    retry: { attempts: 1 },
  })
  onTestFinished(() => job.close())
  const run = async () => (await job.run()).summary
  const texts = () =>
    job
      .records()
      .map(({ text }) => text)
      .sort()
  return { site, job, run, texts, first: await run() }
}
