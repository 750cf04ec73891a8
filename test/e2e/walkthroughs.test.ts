import { expect, test } from 'vitest'
import { eventually } from '../helpers/project.ts'
import { listen } from '../helpers/server.ts'
import { readPage, Walkthrough } from '../helpers/walkthrough.ts'

test('a site for an assistant', async () => {
  const leave = (days: number) => `<title>Leave</title><h1>Leave</h1><h2 id="holidays">Holidays</h2>
    <p>Everyone has ${days} days of paid holiday a year.</p>`
  const pages = {
    '/handbook/': '<h1>Handbook</h1><a href="leave.html">Leave</a> <a href="pay.html">Pay</a>',
    '/handbook/leave.html': leave(28),
    '/handbook/pay.html': '<h1>Pay</h1><p>Salaries are paid monthly.</p>',
  }
  const { url } = await listen((request, response) => {
    const page = pages[request.url as string]
    response.writeHead(page ? 200 : 404, { 'content-type': 'text/html' }).end(page)
  })
  const walk = new Walkthrough(readPage('docs/walkthroughs/site-for-an-assistant.md'), {
    'https://example.org': url,
  })

  await walk.through('claude mcp add')
  const assistant = await walk.assistant()
  const { tools } = await assistant.listTools()
  expect(tools.map(({ name }) => name).sort()).toEqual(['read', 'search'])
  async function expectAnswer(text: string) {
    const query = 'how many days of holiday do I get'
    const reply: any = await assistant.callTool({ name: 'search', arguments: { query } })
    expect(reply.structuredContent.hits[0]).toMatchObject({
      text: expect.stringContaining(text),
      citation: `${url}/handbook/leave.html#holidays`,
    })
  }
  await expectAnswer('28 days')

  await walk.through('trawld status')
  pages['/handbook/leave.html'] = leave(30)
  await walk.finish()
  await expectAnswer('30 days')
})

test('a connector of your own', async () => {
  const replies = {
    '/api/notices': [1, 2].map((id) => ({ id, updated: '2026-03-02' })),
    '/api/notices/1': { subject: 'Car park', body: 'The car park is closed on Friday.' },
    '/api/notices/2': { subject: 'Fire drill', body: 'Everyone must leave at noon.' },
  }
  const { url } = await listen((request, response) => {
    const reply = replies[request.url as string]
    response.writeHead(reply ? 200 : 404).end(JSON.stringify(reply))
  })
  const walk = new Walkthrough(readPage('docs/walkthroughs/own-connector.md'), {
    'https://board.example.org': url,
  })
  const logged = (text: string) => eventually(() => walk.daemon?.stderr.includes(text))

  await walk.through('trawld serve')
  await logged('The run of board succeeded: 2 added')
  await walk.through('plugins/notices/index.ts')
  await logged('Loaded the repository notices')
  await walk.finish()
})
