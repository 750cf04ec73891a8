import { expect, test } from 'vitest'
import { firstDate } from './dates.ts'
import { readFeed } from './read.ts'

const NAMESPACES = `xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/"
  xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"`
const read = (text: string) => readFeed(text, new URL('http://site.test/feeds/all'))
const inRss = async (inside: string) =>
  (await read(`<rss ${NAMESPACES}><channel><item>${inside}</item></channel></rss>`)).entries[0]
const inAtom = async (inside: string) =>
  (await read(`<feed ${NAMESPACES}><entry>${inside}</entry></feed>`)).entries[0]

test('xml:base counts at every level of Atom', async () => {
  const { entries, olderPages } = await read(`<feed xml:base="/a/">
    <link rel="next" xml:base="pages/" href="2"/><entry/>
    <entry xml:base="b/" xml:id="x"><link xml:base="c/" href="d"/>
      <content type="html" xml:base="e/">text</content></entry>
    <entry><link href="f"/></entry></feed>`)
  expect(olderPages).toEqual(['http://site.test/a/pages/2'])
  expect(entries).toMatchObject([
    { url: 'http://site.test/a/b/c/d', content: { base: 'http://site.test/a/b/e/' } },
    { url: 'http://site.test/a/f' },
  ])
})

test('xml:base counts at every level of RSS', async () => {
  const { entries } = await read(`<rss xml:base="http://other.test/a/"><channel xml:base="b/">
    <item xml:base="c/"><link xml:base="d/">e</link><enclosure url="f.mp3"/></item></channel></rss>`)
  expect(entries).toMatchObject([
    { url: 'http://other.test/a/b/c/d/e', enclosure: 'http://other.test/a/b/c/f.mp3' },
  ])
})

test.each([
  ['type="application/octet-stream"', 'Café', false],
  ['type="application/octet-stream"', '<p>Café</p>', true],
  ['type="text/html" mode="base64"', 'A <b>café</b>', true],
])('content with %s is decoded from base64', async (attributes, value, isHtml) => {
  const entry = await inAtom(
    `<content ${attributes}>\n${Buffer.from(value).toString('base64')}\n</content>`,
  )
  expect(entry.content).toMatchObject({ value, isHtml })
})

test.each([
  ['dc', inRss],
  ['dcterms', inRss],
  ['dc', inAtom],
])('the elements of %s fill in for those of the format (%#)', async (prefix, within) => {
  const values = {
    title: 'T',
    description: 'D',
    date: '2026-06-05',
    creator: 'Ann',
    subject: 'S',
    language: 'fr',
  }
  const elements = Object.entries(values).map(
    ([name, it]) => `<${prefix}:${name}>${it}</${prefix}:${name}>`,
  )
  expect(await within(elements.join(''))).toMatchObject({
    title: { value: 'T' },
    content: { value: 'D' },
    modified: '2026-06-05T00:00:00.000Z',
    authors: ['Ann'],
    tags: ['S'],
    language: 'fr',
  })
})

test('a podcast has its iTunes fields', async () => {
  const entry = await inRss(`<itunes:title>T</itunes:title><itunes:summary>1 &lt; 2</itunes:summary>
    <author>ann@site.test</author><itunes:author>Ann</itunes:author><itunes:keywords>a, b</itunes:keywords>
    <itunes:duration>1:02:03</itunes:duration><itunes:episode>7</itunes:episode><enclosure url="/7.mp3"/>`)
  expect(entry).toMatchObject({
    title: { value: 'T' },
    content: { value: '1 < 2', isHtml: false },
    authors: ['Ann'],
    tags: ['a', 'b'],
    duration: 3723,
    episode: 7,
    enclosure: 'http://site.test/7.mp3',
  })
})

test('an entry may quote a feed of another format', async () => {
  const entry = await inAtom('<content><![CDATA[Write <rss version="2.0"> first]]></content>')
  expect(entry.content?.value).toContain('Write')
})

test.each([
  'Fri, 05 Jun 2026 11:00:00 CEST',
  'Fri, 05 Jun 2026 10:00:00 BST',
  'Fri, 5 June 2026 14:30 IST',
  '05 Jun 26 20:00:00 AEDT',
  'Fri, 05 Jun 2026 11:00:00 +0200 (CEST)',
  'Fri, 05 Jun 2026 11:00:00 GMT+2',
  'Fri, 05 Jun 2026 09:00:00',
  'Friday, 05-Jun-26 09:00:00 GMT',
  'Fri Jun  5 05:00:00 EDT 2026',
  'Fri Jun 05 05:30:00 -0330 2026',
  'June 5th, 2026 at 2:00 a.m. PDT',
  'June 5, 2026 9am',
  'ven., 5 juin 2026 11:00:00 +02:00',
  '5.6.2026 11:00 MESZ',
  '6/5/2026 9:00:00 AM',
  '2026-06-05 09:00:00',
  '2026-06-05T04:00:00.000123-05:00',
  '20260605T090000Z',
  '1780650000',
])('%s is nine in the morning in UTC', (text) => {
  expect(firstDate(text)).toBe('2026-06-05T09:00:00.000Z')
})

test.each(['', 'soon', 'Episode 5', '31 Feb 2026', '0000-00-00 00:00:00', '2026-06-05T25:00Z'])(
  '%j is no date, so the next one counts',
  (text) => expect(firstDate(text, '2026')).toBe('2026-01-01T00:00:00.000Z'),
)
