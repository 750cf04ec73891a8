import { existsSync, readFileSync } from 'node:fs'
import { defineRepository } from 'trawld/sdk'
import { checkTransformation, createTestJob } from 'trawld/sdk/testing'
import { describe, expect, test } from 'vitest'
import extract from './index.ts'
import { read, skipReason } from './test/read.ts'
import { makeSample, writers, zip } from './test/samples.ts'

const sample = makeSample(3)
const oneLine = (text: string) => text.replace(/\s+/g, ' ')

test('keeps the contract of a transformation', async () => {
  const documents = Object.entries(writers).map(([extension, write]) => ({
    id: `a.${extension}`,
    body: new Blob([write(sample)]),
  }))
  await checkTransformation(extract, {}, documents)
})

test('a file that is skipped is not fetched again until it changes', async () => {
  let file = { version: '1', bytes: zip({ 'META-INF/MANIFEST.MF': 'a' }) }
  let fetches = 0
  const repository = defineRepository({
    name: 'one-file',
    create: () => ({
      seed: async ({ queue }) => void (await queue.enqueue({ id: 'a', version: file.version })),
      process() {
        fetches++
        return { status: 'ok', document: { body: new Blob([file.bytes]) } }
      },
    }),
  })
  const job = await createTestJob({ repository, transformations: [extract] })
  await job.run()
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', skipped: 1 })
  expect(fetches).toBe(1)
  file = { version: '2', bytes: writers.pdf(sample) }
  expect((await job.run()).summary).toMatchObject({ added: 1 })
  await job.close()
})

describe.each(Object.entries(writers))('a .%s file', (extension, write) => {
  test('gives all its text in order, its title and its author', async () => {
    const document = await read(`report.${extension}`, write(sample))
    const texts = sample.sections.flatMap(({ heading, paragraphs }) => [heading, ...paragraphs])
    const positions = texts.map((text) => oneLine(document.text).indexOf(text))
    expect(positions).not.toContain(-1)
    expect(positions).toEqual(positions.toSorted((a, b) => a - b))
    expect(document).not.toHaveProperty('body')
    if (/csv|txt/.test(extension)) return
    expect(document.title).toBe(sample.title)
    if (extension !== 'xml') expect(document.fields.author).toContain(sample.author)
  })
})

test.each(['docx', 'pptx', 'odt', 'rtf', 'html'])('%s is laid out as Markdown is', async (kind) => {
  const { text } = await read(`a.${kind}`, writers[kind](sample))
  expect(text).toBe((await read('a.md', writers.md(sample))).text)
})

const shared = new URL('../../../../shared/data/documents/', import.meta.url)
test.skipIf(!existsSync(shared))('real files have their known text (needs ../shared)', async () => {
  const expected = JSON.parse(readFileSync(new URL('expected.json', shared), 'utf8'))
  for (const [name, strings] of Object.entries<string[]>(expected)) {
    const { text } = await read(name, readFileSync(new URL(name, shared)))
    for (const string of strings) expect(text, name).toContain(string)
  }
})

describe('the type of a file', () => {
  test.each([
    ['REPORT.PDF', 'pdf', 'application/pdf'],
    ['report.txt', 'pdf', 'application/pdf'],
    ['report.doc', 'rtf', 'application/rtf'],
    ['report.xlsx', 'docx', 'wordprocessingml.document'],
    ['report', 'odt', 'opendocument.text'],
    ['report.xls', 'html', 'text/html'],
    ['report.pdf', 'txt', 'text/plain'],
    ['NOTES.MD', 'md', 'text/markdown'],
    ['https://example.org/a.csv?page=2', 'csv', 'text/csv'],
  ])('%s, which is really %s, is read as that', async (name, kind, mimeType) => {
    expect((await read(name, writers[kind](sample))).mimeType).toContain(mimeType)
  })

  test('a declared type and charset decide for text, but not against a signature', async () => {
    const declared = { mimeType: 'text/html; charset=koi8-r' }
    expect((await read('7', Buffer.from('<p>\xc4\xc1', 'latin1'), {}, declared)).text).toBe('да')
    expect((await read('7', writers.pdf(sample), {}, declared)).title).toBe(sample.title)
  })

  test.each([
    ['empty.txt', '', 'is empty'],
    ['blank.txt', ' \r\n', 'has no text'],
  ])('%s is skipped with the cause', async (name, content, cause) => {
    expect(await skipReason(name, content)).toContain(cause)
  })
})

describe('plain text', () => {
  const text = 'Café “crème” – 5 €\n\nsecond line'
  const windows1252 = 'Caf\xe9 \x93cr\xe8me\x94 \x96 5 \x80\n\nsecond line'
  test.each([
    ['UTF-8', Buffer.from(`${text}\n`)],
    ['UTF-8 with a BOM', Buffer.from(`\ufeff${text}`)],
    ['UTF-16LE', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
    ['windows-1252', Buffer.from(windows1252, 'latin1')],
    ['CRLF', Buffer.from(text.replaceAll('\n', '\r\n'))],
  ])('is the same when saved as %s', async (_, bytes) => {
    expect((await read('a.txt', bytes)).text).toBe(text)
  })

  test('survives a stray NUL', async () => {
    expect((await read('a.log', 'started\0 and ended')).text).toBe('started and ended')
  })
})

describe('the document', () => {
  test('is passed on if it has text, without its body', async () => {
    expect(await read('a', 'bytes', {}, { text: 'given' })).toEqual({ id: 'a', text: 'given' })
  })

  test("keeps the repository's title and fields", async () => {
    const given = { title: 'Given', fields: { author: 'Archive' } }
    const { title, fields } = await read('a.pdf', writers.pdf(sample), {}, given)
    expect({ title, fields }).toEqual({ title: 'Given', fields: { author: 'Archive', pages: 1 } })
  })

  test('fails, and is not skipped, when its bytes cannot be read', async () => {
    const body = new Blob(['text'])
    body.arrayBuffer = () => Promise.reject(new Error('the disk is gone'))
    await expect(read('a.txt', '', {}, { body })).rejects.toMatchObject({ name: 'Error' })
  })

  test('takes selectors for HTML', async () => {
    const options = { drop: ['.ad'], fields: { price: 'b' } }
    const page = await read('a.html', '<p>Tea <b>4</b></p><p class="ad">Buy</p>', options)
    expect(page).toMatchObject({ text: 'Tea 4', fields: { price: '4' } })
  })

  test('may be large, and a skipped one does not hold up the next', async () => {
    expect(await skipReason('a.bin', Buffer.alloc(2e6, 1))).toContain('no readable type')
    expect((await read('a.txt', 'word '.repeat(4e5))).text).toHaveLength(2e6 - 1)
  })
})
