import { existsSync, readdirSync, readFileSync } from 'node:fs'
import fc from 'fast-check'
import { strToU8, zipSync } from 'fflate'
import { expect, test } from 'vitest'
import { read } from './test/read.ts'

const zipOf = (files: Record<string, string>) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)]))),
  )

const multipart = (headers: string, ...parts: [type: string, body: string][]) =>
  `${headers}; boundary=B\n\n${parts.map(([type, body]) => `--B\nContent-Type: ${type}\n\n${body}\n`).join('')}--B--\n`

test('an e-book is read in the order of its spine', async () => {
  const book = zipOf({
    mimetype: 'application/epub+zip',
    'META-INF/container.xml':
      '<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>',
    'b/book.opf': `<package><metadata><dc:title>Looms</dc:title></metadata><manifest>
      <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
      <item id="z" href="z%20z.xhtml" media-type="application/xhtml+xml"/></manifest>
      <spine><itemref idref="z"/><itemref idref="a"/></spine></package>`,
    'b/a.xhtml': '<html><body><h1>Weft</h1><p>Across.</p></body></html>',
    'b/z z.xhtml': '<html><body><h1>Warp</h1><p>Along.</p></body></html>',
  })
  expect(await read('book.epub', book)).toMatchObject({
    title: 'Looms',
    text: '# Warp\n\nAlong.\n\n# Weft\n\nAcross.',
  })
})

test('a mailbox gives each message under its subject', async () => {
  const message = (subject: string) =>
    `From a@example.org Mon Jan  5 10:00:00 2026\nSubject: ${subject}\n\nAbout ${subject}.\n\n`
  const { text } = await read('list.mbox', Buffer.from(message('Warp') + message('Weft')))
  expect(text).toMatch(/^# Warp\n.*About Warp\.\n\n# Weft\n.*About Weft\.$/s)
})

test.each(['page.mht', 'export.doc'])('a saved page named %s is read as its page', async (name) => {
  const saved = multipart(
    'MIME-Version: 1.0\nContent-Type: multipart/related',
    ['text/html', '<h1>Looms</h1><p>Oil them.</p>'],
    ['text/css', 'p { color: red }'],
  )
  expect((await read(name, Buffer.from(saved))).text).toBe('# Looms\n\nOil them.')
})

test("a message's HTML part is read where the plain one only points to it", async () => {
  const mail = multipart(
    'From: a@example.org\nTo: b@example.org\nContent-Type: multipart/alternative',
    ['text/plain', 'Please view this in an HTML reader.'],
    ['text/html', '<p>The ferry leaves the north pier at seven, and calls at both islands.</p>'],
  )
  expect((await read('a.eml', Buffer.from(mail))).text).toMatch(/^The ferry leaves/)
})

const samples = new URL('../../../../shared/data/formats/files/tika/', import.meta.url)

test.skipIf(!existsSync(samples)).each(['doc', 'ppt', 'msg', 'xls'])(
  'a damaged .%s file gives text or a reason (needs ../shared)',
  async (extension) => {
    const files = readdirSync(samples)
      .filter((name) => name.endsWith(`.${extension}`))
      .map((name) => readFileSync(new URL(name, samples)))
      .filter(({ length }) => length < 100_000)
    const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 0x7f, 0xff)), {
      minLength: 40,
      maxLength: 40,
    })
    const isHandled = async (file: Buffer, changes: [number, number][]) => {
      const bytes = Buffer.from(file)
      for (const [at, byte] of changes) bytes[8 + (at % (bytes.length - 8))] = byte
      const { text, message } = await read(`a.${extension}`, bytes).catch((error) => error)
      if (text === undefined) expect(message).toMatch(/^(?:the file|a row|attachments) /)
    }
    await fc.assert(fc.asyncProperty(fc.constantFrom(...files), edits, isHandled), {
      seed: 1,
      numRuns: 30,
      endOnFailure: true,
    })
  },
)
