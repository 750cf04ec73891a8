import { request } from 'node:http'
import { expect, test } from 'vitest'
import { eventually } from '../helpers/project.ts'
import { listen } from '../helpers/server.ts'
import { notes, notesJob, visit } from './visit.ts'

const MARKUP = '<img src=x onerror=alert(1)><b id=injected>'
const SCRIPT = 'javascript:alert(1)'

const plugin = `import { defineRepository } from 'trawld/sdk'
const [markup, script] = ${JSON.stringify([MARKUP, SCRIPT])}
export default defineRepository({
  name: 'marked',
  create: () => ({
    seed: ({ queue }) => queue.enqueue([markup, script, 'failing']),
    process({ id }) {
      if (id === 'failing') throw new Error('it said ' + markup)
      return { status: 'ok', document: { title: 'On ' + markup, url: script, text: 'herring ' + markup } }
    },
  }),
})`

test('crawled markup and javascript: addresses stay text', async () => {
  const { daemon, page, open, sees } = await visit({
    'plugins/marked.ts': plugin,
    'plugins/broken.ts': `throw new Error(${JSON.stringify(`no ${MARKUP}`)})`,
    'trawld.yaml': { jobs: { job: { repository: 'marked', retry: { attempts: 1 } } } },
  })
  await daemon.run('job')
  const views = [
    ['/search?q=herring', `On ${MARKUP}`],
    ['/jobs/job/documents', SCRIPT],
    [`/jobs/job/explain?id=${encodeURIComponent(MARKUP)}`, `${MARKUP} is in the outputs`],
    ['/jobs/job/failures', `it said ${MARKUP}`],
    [`/jobs/job/explain?id=${SCRIPT}`, `${SCRIPT} is in the outputs`],
    ['/plugins', `no ${MARKUP}`],
  ]
  for (const [address, text] of views) {
    await open(address)
    await sees(text)
    const live = page.locator('main img, #injected, main a:not([href^="#"])')
    expect(await live.count(), address).toBe(0)
  }
})

test('the policy lets no text become markup or script', async () => {
  const { page, headers, faults } = await visit()
  expect(headers['content-security-policy']).toContain("default-src 'none'; script-src 'self';")
  expect(headers['content-security-policy']).not.toContain('unsafe')
  const writing = page.evaluate(() => {
    document.body.innerHTML = '<b>text</b>'
  })
  await expect(writing).rejects.toThrow('TrustedHTML')
  await expect.poll(() => faults.splice(0)).not.toEqual([])
})

test('a link signs in once, and the token is in no address or log', async () => {
  const { here, daemon, page, link, requested, button, field, sees } = await visit()
  const token = here.read('trawld-data/token').trim()
  expect(page.url()).toBe(`${daemon.url}/#/`)

  await button('Sign out').click()
  await page.goto(link)
  await sees('That link has been used')
  await field('Token').fill('a-guess')
  await button('Sign in').click()
  await sees('That is not the token')
  await field('Token').fill(token)
  await button('Sign in').click()
  await sees('What should trawld index?')

  await button('Sign out').click()
  const [{ url: fresh }] = await here.json('dashboard')
  await page.goto(fresh)
  await sees('What should trawld index?')

  await button('Sign out').click()
  daemon.child.kill()
  await daemon.code
  const plain = here.spawn('serve', '--port', new URL(daemon.url).port)
  await page.goto(await eventually(() => /Dashboard: (\S+)/.exec(plain.stdout)?.[1]))
  await sees('What should trawld index?')

  const printed = [daemon, plain].flatMap(({ stdout, stderr }) => [stdout, stderr])
  const left = [link, fresh, page.url(), ...requested, ...printed]
  expect(left.join('\n')).not.toContain(token)
})

test('a link for one scope offers only what that allows, and ends when it is revoked', async () => {
  const { here, daemon, page, button, sees } = await visit({
    'trawld.yaml': { jobs: { notes: notesJob, other: notesJob } },
    ...notes(1),
  })
  await button('Start notes').waitFor()
  await button('Sign out').click()
  const [{ url }] = await here.json('dashboard', '--scope', 'read', '--job', 'notes')
  await page.goto(url)
  await sees('notes')
  expect(await page.locator('main').innerText()).not.toContain('other')
  expect(await button('Start notes').count()).toBe(0)

  const [{ name }] = await daemon.api('GET', 'tokens')
  await daemon.api('DELETE', `tokens/${name}`)
  await button('Sign in').waitFor()
})

test('the dashboard and the API page work under the path of a proxy', async () => {
  let target = ''
  const proxy = await listen((incoming, response) => {
    const { url = '', method, headers } = incoming
    if (!url.startsWith('/crawler/')) return response.writeHead(404).end()
    const outgoing = request(target + url.slice('/crawler'.length), { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    )
    incoming.pipe(outgoing.on('error', () => response.destroy()))
  })
  const publicUrl = `${proxy.url}/crawler`
  const visiting = await visit({ 'trawld.yaml': { server: { publicUrl } } })
  const { here, daemon, page, requested, sees } = visiting
  target = daemon.url
  const [{ url }] = await here.json('dashboard')
  await page.goto('about:blank')
  requested.length = 0

  await page.goto(url)
  await sees('What should trawld index?')
  page.on('dialog', (dialog) => dialog.accept(here.read('trawld-data/token').trim()))
  await page.goto(`${publicUrl}/docs`)
  await page.getByText('/tokens/{name}').first().waitFor()
  await page.goto('about:blank')
  expect(requested.splice(0).filter((one) => !one.startsWith(`${publicUrl}/`))).toEqual([])
})
