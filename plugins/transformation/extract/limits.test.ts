import CFB from 'cfb'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Prose } from './prose.ts'
import { read, skipReason } from './test/read.ts'
import {
  docxOf,
  emailOf,
  makeSample,
  pdfOf,
  relations,
  writers,
  xlsxOf,
  zip,
} from './test/samples.ts'

const sample = makeSample(2)

test('a file over maxSize is skipped', async () => {
  expect(await skipReason('a.txt', 'x'.repeat(1001), { maxSize: '1kB' })).toContain('`maxSize`')
})

test('a zip bomb is refused', async () => {
  const bomb = docxOf(' '.repeat(2e6))
  expect(await skipReason('a.docx', bomb, { maxUnpacked: '1MB' })).toContain('`maxUnpacked`')
})

test('a zip bomb that understates its size is refused', async () => {
  const bomb = docxOf(' '.repeat(2e6))
  const directoryEntry = bomb.lastIndexOf('word/document.xml') - 46
  bomb.writeUInt32LE(5000, directoryEntry + 24)
  await expect(read('a.docx', bomb, { maxUnpacked: '1MB' })).rejects.toThrow('too many bytes')
})

test('a PDF bomb is refused, and the next PDF is read', async () => {
  const bomb = pdfOf([Buffer.alloc(60e6, ' ')])
  const [reason, next] = await Promise.all([
    skipReason('a.pdf', bomb, { maxUnpacked: '1MB' }),
    read('b.pdf', writers.pdf(sample)),
  ])
  expect(reason).toContain('`maxUnpacked`')
  expect(next.title).toBe(sample.title)
})

test('a workbook that repeats one long string is refused', async () => {
  const strings = { 'xl/sharedStrings.xml': `<sst><si><t>${'x'.repeat(3e4)}</t></si></sst>` }
  const bomb = xlsxOf('<row><c t="s"><v>0</v></c></row>'.repeat(1000), strings)
  expect(await skipReason('a.xlsx', bomb, { maxSize: '1MB' })).toContain('characters of text')
})

test.each([
  ['a.xml', '<a>'.repeat(1e4)],
  ['a.json', '['.repeat(1e4)],
  ['a.rtf', `{\\rtf1${'{'.repeat(1e4)}`],
  ['a.docx', docxOf('<w:tbl>'.repeat(1e4))],
])('%s with endless nesting is refused', async (name, content) => {
  expect(await skipReason(name, content)).toContain('nests more than 256')
})

test('XML entities are neither expanded nor fetched', async () => {
  const entities = `<!ENTITY a "ha"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "${import.meta.url}">`
  const { text } = await read('a.xml', `<!DOCTYPE r [${entities}]><r>&b; &c; &amp;</r>`)
  expect(text).toBe('&b; &c; &')
})

test('messages inside messages are read four deep', async () => {
  let mail = Buffer.from('Subject: innermost\r\n\r\nlevel 6')
  for (let level = 5; level >= 0; level--) {
    mail = emailOf(
      ['Subject: forwarded'],
      [
        ['text/plain', Buffer.from(`level ${level}`)],
        ['message/rfc822', mail],
      ],
    )
  }
  expect((await read('a.eml', mail)).text.match(/\d/g)).toEqual(['0', '1', '2', '3', '4'])
})

const key = `<${'ab'.repeat(32)}>`
const lock = `/ID [<01><01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`
const lockedPackage = CFB.utils.cfb_new()
CFB.utils.cfb_add(lockedPackage, 'EncryptedPackage', Buffer.alloc(16))

test.each([
  ['a.pdf', pdfOf(['BT ET'], {}, lock)],
  ['a.docx', CFB.write(lockedPackage, { type: 'buffer' })],
  ['a.odt', zip({ 'META-INF/manifest.xml': '<m:manifest><m:encryption-data/></m:manifest>' })],
  [
    'a.eml',
    'Subject: a\r\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\r\n\r\n',
  ],
])('a locked %s is skipped as encrypted', async (name, content) => {
  expect(await skipReason(name, content)).toContain('encrypted')
})

test('a scanned PDF is skipped as image-only, even with a title', async () => {
  const scan = pdfOf(['BI /W 1 /H 1 /BPC 8 /CS /G ID x EI'], { title: 'Scan' })
  expect(await skipReason('a.pdf', scan)).toContain('image-only')
})

test.each(Object.keys(writers))('a damaged .%s gives no unforeseen error', async (kind) => {
  const whole = writers[kind](sample)
  const edits = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1 })
  const property = fc.asyncProperty(edits, async (changes) => {
    const damaged = Buffer.from(whole)
    for (const [at, byte] of changes) damaged[at] = byte
    const result = await read(`a.${kind}`, damaged).then(
      () => 'read',
      (error) => error.constructor.name,
    )
    expect(result).toMatch(/^(read|SkipDocument|CorruptFile)$/)
  })
  await fc.assert(property, { seed: 1, numRuns: 20 })
})

test('a row of over a million cells is refused', async () => {
  expect(await skipReason('a.csv', 'a,'.repeat(1_000_001))).toContain('million cells')
})

test('every underlined heading of a long Markdown file is found', async () => {
  const { text } = await read('a.md', 'Title\n===\n\nword\n\n'.repeat(5000))
  expect(text).toBe('# Title\n\nword\n\n'.repeat(5000).trimEnd())
})

test("the gaps in a chart's rows are not written cell by cell", async () => {
  // Each series has a row of its own, so the table has 45,000 cells before the ends of its rows.
  const series = (index: number, value = '') =>
    `<ser><val><pt idx="${index}"><v>${value}</v></pt></val></ser>`
  const empty = Array.from({ length: 300 }, (_, index) => series(index + 1))
  const file = docxOf('', {
    'word/_rels/document.xml.rels': relations(['chart', 'chart.xml']),
    'word/chart.xml': `<chart>${series(0, '7')}${empty.join('')}</chart>`,
  })
  const endCell = vi.spyOn(Prose.prototype, 'endCell')
  onTestFinished(() => endCell.mockRestore())
  expect((await read('a.docx', file)).text).toBe('7')
  expect(endCell.mock.calls.length).toBeLessThan(2000)
})
