import { createInstance } from 'trawld/sdk/testing'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import web from './index.ts'
import { crawl, jobOver } from './test/crawl.ts'
import { page, send, serve } from './test/site.ts'

// Rendering itself is tested in test/browser.
beforeEach(() => void vi.stubEnv('TRAWLD_BROWSER', '/no/such/browser'))
afterEach(() => void vi.unstubAllEnvs())

const shell = `<title>App</title><noscript>You need to enable JavaScript to run this app.</noscript>
  <div id="root"></div><nav><a href="/linked">link</a></nav><script src="/app.js"></script>`
const remedy = 'install Chrome or Chromium, name it in TRAWLD_BROWSER, or set render: never'

test('with no browser, a shell is skipped with the remedy, gives its links, and is asked for again', async () => {
  const { site, run, indexed, why } = await crawl({
    '/': page('home', 'app'),
    '/app': send(shell, { etag: '"1"' }),
    '/linked': page('linked'),
  })
  expect(indexed()).toEqual(['/', '/linked'])
  expect(await why('/app')).toContain(remedy)
  expect(await run()).toMatchObject({ failed: 0 })
  expect(site.requests.filter(({ headers }) => headers['if-none-match'])).toEqual([])
})

test('with no browser, a page that becomes a shell keeps its copy', async () => {
  const { site, run, texts, why } = await crawl({ '/': page('home', 'app'), '/app': page('old') })
  site.routes['/app'] = shell
  expect(await run()).toMatchObject({ failed: 1 })
  expect(texts()['/app']).toBe('old')
  expect(await why('/app')).toContain(remedy)
})

test('with no browser, a seed that is a shell fails', async () => {
  const { first, why } = await crawl({ '/': shell })
  expect(first).toMatchObject({ failed: 1, added: 0 })
  expect(await why('/')).toContain(remedy)
})

test('with no browser, a sign-in form that needs scripts stops the run with the remedy', async () => {
  const site = await serve({ '/login': shell })
  const { run } = await jobOver(site.origin, {
    form: { url: `${site.origin}/login`, password: 'pw' },
  })
  expect((await run()).error).toContain(remedy)
})

test('with render: never, a shell is skipped unless it has text of its own', async () => {
  const { indexed, why } = await crawl(
    {
      '/': page('home', 'app', 'short'),
      '/app': shell,
      '/short': '<p>Call us on any weekday before noon.</p><div id="app"></div><script></script>',
    },
    { render: 'never' },
  )
  expect(indexed()).toEqual(['/', '/short'])
  expect(await why('/app')).toContain('set render: auto')
})

test('check names a missing browser if every page needs one', async () => {
  const site = await serve({ '/': page('home') })
  const instance = await createInstance(web, { urls: [site.origin], render: 'always' })
  const checking = instance.check?.({ signal: new AbortController().signal })
  await expect(checking).rejects.toThrow(`there is no browser at /no/such/browser; ${remedy}`)
  await instance.close()
})
