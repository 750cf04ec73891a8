import fc from 'fast-check'
import { expect, test } from 'vitest'
import { spellNumeral } from './formats/numerals.ts'
import { fileOf, officeSamples } from './test/office-samples.ts'
import { read } from './test/read.ts'
import { openDocumentOf } from './test/samples.ts'

type Kind = keyof typeof officeSamples

const readSample = (kind: Kind, changes = {}) =>
  read(`a.${kind}`, fileOf({ ...officeSamples[kind], ...changes }))

const expected: Record<Kind, string[]> = {
  docx: [
    '# I. Loans',
    '## 1.1 Length',
    '# II. Fees',
    '## 2.1 Late',
    '## Notes',
    '(a) one\n    - inner\n(b) two\n(e) five\n(f) six',
    '2^10 is $\\frac{a}{b}\\sum_{i} x$ μ',
    'Boxed',
    '1/2',
    '## Imported',
    'From a page',
    '```\n# if\n  then\n```',
    '| Day | Hours | Hours |\n| --- | --- | --- |\n| Day |  | a\\|b |',
    '# Embedded file',
    '## Inner',
  ],
  xlsx: [
    '# Parts',
    'Price list',
    '| Code | Price | Time |\n| --- | --- | --- |\n| 00042 | €1,200.00 | 36:00:00 |\n| 00042 |  | 12:00:00 |',
    'Boxed',
    'Prices',
  ],
  pptx: [
    '# The plan',
    '- Steps\n  iii) three\n  iv) four',
    'Plain',
    '|  | Sales |\n| --- | --- |\n| May | 25% |',
  ],
  odt: [
    '# 1 Loans',
    '## 1.1 Length',
    'A) one\n   - inner',
    '2^10 is $\\sqrt{x}$',
    'Boxed',
    'B) two\nA) again',
    '| Day | Hours | Hours |\n| --- | --- | --- |\n| Day |  | 9 |',
    '# Embedded file',
    'Loans by day',
  ],
  rtf: [
    '1. one\n   - inner',
    '2^10 μ $\\frac{a}{b}$',
    'In word',
    '| Day | From | To |\n| --- | --- | --- |\n| Day | Shut | Shut |',
  ],
}
const kinds = Object.keys(expected) as Kind[]

test.each(kinds)('a .%s reads as it is displayed', async (kind) => {
  expect((await readSample(kind)).text?.split('\n\n')).toEqual(expected[kind])
})

test('blocks name their slide or sheet', async () => {
  const slides = openDocumentOf(
    'presentation',
    '<draw:page/><draw:page><text:p>a</text:p></draw:page>',
  )
  const sheets = openDocumentOf('spreadsheet', '<table:table table:name="Stock"/>')
  expect((await readSample('pptx')).blocks?.at(-1)).toMatchObject({ type: 'table', slide: 2 })
  expect((await readSample('xlsx')).blocks?.[2]).toMatchObject({ type: 'table', sheet: 'Parts' })
  expect((await read('a.odp', slides)).blocks).toMatchObject([{ type: 'paragraph', slide: 2 }])
  expect((await read('a.ods', sheets)).blocks).toMatchObject([{ type: 'heading', sheet: 'Stock' }])
})

test.each([
  [28, 'lowerLetter', 'bb'],
  [28, 'lowerSequence', 'ab'],
  [1994, 'upperRoman', 'MCMXCIV'],
  [112, 'ordinal', '112th'],
  [22, 'ordinalText', 'Twenty-second'],
  [7, '001, 002, 003, ...', '007'],
  [21, 'chineseCounting', '二十一'],
  [999_999_999, 'upperLetter', '999999999'],
])('%i as %s is %s', (number, format, spelled) => {
  expect(spellNumeral(number, format)).toBe(spelled)
})

test('an imported file that cannot be read gives a warning', async () => {
  const rels = officeSamples.docx['word/_rels/document.xml.rels']?.replace('part.html', 'part.rtf')
  const changes = { 'word/_rels/document.xml.rels': rels, 'word/part.rtf': '{\\rtf1 cut' }
  const { text, warning } = await readSample('docx', changes)
  expect(text).toContain('Loans')
  expect(warning).toContain('part.rtf')
})

test('an RTF whose binary data swallows a brace is read, with a warning', async () => {
  const { text, warning } = await read('a.rtf', String.raw`{\rtf1 a{{\pict\bin3 xy}}{ b\par }}`)
  expect(text).toBe('a b')
  expect(warning).toContain('binary data')
})

// Damage to a zip file stops at its checksums, so this damages what is inside.
test.each(kinds)('a .%s with odd markup has sound blocks, or a reason', async (kind) => {
  const entries = Object.entries(officeSamples[kind])
  const odd = fc.constantFrom(
    '',
    '-1',
    '0',
    '999999999',
    '1e99',
    '1.5',
    'x',
    '&#0;',
    '{',
    '__proto__',
  )
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.oneof(odd, fc.nat())), { minLength: 1 })
  const property = fc.asyncProperty(edits, async (changes) => {
    const split = entries.map(([, text]) => text.split(/(<[^>"]*>|(?<==")[^"]*|\\[a-z]+|\d+|[{}])/))
    for (const [entry, at, change] of changes) {
      const tokens = split[entry % split.length] ?? []
      const copied = typeof change === 'number' ? tokens[change % tokens.length] : change
      tokens[at % tokens.length] = copied ?? ''
    }
    const damaged = Object.fromEntries(entries.map(([name], at) => [name, split[at]?.join('')]))
    const document = await readSample(kind, damaged).catch((error) => {
      expect(error.constructor.name).toMatch(/^(SkipDocument|CorruptFile)$/)
    })
    // An RTF with a damaged signature is plain text.
    if (!document?.text || document.mimeType === 'text/plain') return
    const covered = document.blocks?.map(({ start, end }) => document.text?.slice(start, end))
    expect(covered?.join('').replaceAll('\n', '')).toBe(document.text.replaceAll('\n', ''))
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test("a picture's title in an ODT is set apart from the words around it", async () => {
  const picture = '<draw:frame><svg:title>Logo</svg:title></draw:frame>'
  const body = `<text:p>Our${picture}new <text:title>Plan</text:title>s</text:p>`
  expect((await read('a.odt', openDocumentOf('text', body))).text).toBe('Our Logo new Plans')
})

test('of RTF text that is given twice, the Unicode form is read', async () => {
  const twice = (word: string) => String.raw`{\upr{${word} ??}{\*\ud{${word} \u1044?\u1072?}}}`
  const rtf = String.raw`{\rtf1{\info${twice('\\title')}}${twice('\\b')} end\par}`
  expect(await read('a.rtf', rtf)).toMatchObject({ title: 'Да', text: 'Да end' })
})

test('RTF keeps the breaks and joiners that it writes as control words', async () => {
  const rtf = String.raw`{\rtf1 one\column two\qmspace three\zwnj four\zwj five}`
  expect((await read('a.rtf', rtf)).text).toBe('one\ntwo three\u200cfour\u200dfive')
})
