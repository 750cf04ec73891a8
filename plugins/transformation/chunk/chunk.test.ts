import fc from 'fast-check'
import { countTokens } from 'gpt-tokenizer/encoding/cl100k_base'
import { checkTransformation } from 'trawld/sdk/testing'
import { expect, test } from 'vitest'
import { call, instanceOf } from '../../output/jsonl/test/fixtures.ts'
import extract from '../extract/index.ts'
import chunk from './index.ts'

// Not through the kit, whose daemon is too slow to start for each case of a property.
async function split(text, options = {}, rest = {}) {
  const instance = await chunk.create(chunk.config.parse(options), {})
  return instance.transform({ id: 'a', text, ...rest }, call)
}

const textsOf = async (text, options) => (await split(text, options)).map((part) => part.text)

test('keeps the contract, and every part has the permissions', async () => {
  const acl = [{ allow: ['staff'] }]
  const records = await checkTransformation(chunk, {}, [{ text: '# A\none\n# B\ntwo', acl }])
  expect(records).toMatchObject([
    { part: 0, acl },
    { part: 1, acl },
  ])
})

test.each(['\n', '\r\n'])('starts a part at each heading, with its path (%j)', async (newline) => {
  const code = '```sh\n# a comment\n```'
  const text = `Intro\n\n# Setup\n\n## Linux ##\n\n${code}\n\n## C#\nText\n\n# Use\n#hashtag\n`
  const parts = await split(text.replaceAll('\n', newline), { minSize: 0 })
  expect(parts.map(({ text, fields }) => [text, fields.headings])).toEqual([
    ['Intro', []],
    [`# Setup\n\n## Linux ##\n\n${code}`, ['Setup', 'Linux']],
    ['## C#\nText', ['Setup', 'C#']],
    ['# Use\n#hashtag', ['Use']],
  ])
})

test.each([
  ['paragraphs', 'One. Two.\n\nThree. Four.', ['One. Two.', 'Three. Four.']],
  ['sentences', 'See e.g. this. Then stop.', ['See e.g. this.', 'Then stop.']],
  [
    'unspaced sentences',
    '今日はよく晴れています。明日は雨です。',
    ['今日はよく晴れています。', '明日は雨です。'],
  ],
  ['lines', 'a b c d e f\ng h i j', ['a b c d e f', 'g h i j']],
  ['words', 'alpha beta gamma delta', ['alpha', 'beta gamma delta']],
  ['characters', `x${'😀'.repeat(8)}`, [`x${'😀'.repeat(3)}`, '😀'.repeat(5)]],
  [
    'anything but a heading and its text',
    '# Top\n\nOne. Then two.',
    ['# Top\n\nOne.', 'Then two.'],
  ],
])('divides between %s', async (_name, text, expected) => {
  expect(await textsOf(text, { size: 16, overlap: 0 })).toEqual(expected)
})

test('repeats the end of the last part, but never across a heading', async () => {
  const text = 'The first one is long. The end.\n\nA second paragraph.\n\n# Next\nText'
  expect(await textsOf(text, { size: 40, overlap: 14 })).toEqual([
    'The first one is long. The end.',
    'The end.\n\nA second paragraph.',
    '# Next\nText',
  ])
})

test('parts keep the metadata, and a document without text passes through', async () => {
  const instance = await instanceOf(chunk, {})
  const kept = { url: 'https://example.org/', title: 'T', mimeType: 'text/html', modified: '2026' }
  const document = { id: 'a', ...kept, fields: { a: 1 }, body: new Blob(['x']), vector: [1] }
  expect(await instance.transform(document, call)).toEqual(document)
  expect(await instance.transform({ ...document, text: 'x' }, call)).toEqual([
    { ...kept, text: 'x', fields: { a: 1, headings: [], citation: kept.url } },
  ])
})

test('lengthening any paragraph of a long section makes at most three new parts', async () => {
  const paragraphs = Array.from({ length: 40 }, (_, index) => `${'word '.repeat(50)}end ${index}.`)
  const before = await textsOf(paragraphs.join('\n\n'), {})
  for (const [index, paragraph] of paragraphs.entries()) {
    const edited = paragraphs.with(index, `${'more '.repeat(70)}${paragraph}`)
    const after = await textsOf(edited.join('\n\n'), {})
    expect([1, 2, 3]).toContain(after.filter((text) => !before.includes(text)).length)
  }
})

test('parts are never empty, too long or broken, and lose no text', async () => {
  const piece = fc.constantFrom('word', 'X', '😀', '。', '. ', ' ', '\n', '\n\n', '\n# ', '\n- ')
  const texts = fc.array(piece, { size: 'large' }).map((pieces) => `${pieces.join('')}z`)
  const property = fc.asyncProperty(texts, fc.integer({ min: 2, max: 60 }), async (text, size) => {
    const plain = await textsOf(text, { size, overlap: 0 })
    expect(plain.join('').replace(/\s/g, '')).toBe(text.replace(/\s/g, ''))
    const overlapping = await textsOf(text, { size, overlap: size >> 1 })
    const isBad = (part) => !part.trim() || part.length > size || !part.isWellFormed()
    expect([...plain, ...overlapping].filter(isBad)).toEqual([])
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test('an overlap of more than half the size is refused', async () => {
  await expect(split('x', { size: 10, overlap: 6 })).rejects.toThrow('at most half of size')
})

test('an inserted paragraph leaves the text of all but the nearest parts as it was', async () => {
  const paragraphs = Array.from({ length: 60 }, (_, index) => `${'word '.repeat(50)}end ${index}.`)
  const before = await textsOf(paragraphs.join('\n\n'), {})
  for (const index of paragraphs.keys()) {
    const edited = paragraphs.toSpliced(index, 0, `${'new '.repeat(60)}one ${index}.`)
    const after = await textsOf(edited.join('\n\n'), {})
    expect(after.filter((text) => !before.includes(text)).length).toBeLessThanOrEqual(4)
  }
})

test('a table is cut between rows, and each part has its header', async () => {
  const head = '| Code | Notes |\n| --- | --- |'
  const rows = Array.from({ length: 50 }, (_, at) => `| P${at} | Keep it dry. Sold in pairs. |`)
  const parts = await textsOf(`# Spares\n\n${head}\n${rows.join('\n')}`, { size: 300 })
  expect(parts[0]).toMatch(/^# Spares\n\n\| Code/)
  expect(parts.flatMap((part) => part.split(`${head}\n`)[1].split('\n'))).toEqual(rows)
  expect(parts.filter((part) => part.length > 300)).toEqual([])
})

const definitions = Array.from(
  { length: 20 },
  (_, at) => `# Adds ${at}.\ndef add_${at}(x):\n    y = x\n\n    return y + ${at}`,
)

test('code is cut between definitions, and each part closes and reopens its fence', async () => {
  const parts = await split(`\`\`\`python\n${definitions.join('\n\n')}\n\`\`\``, { size: 200 })
  const bodies = parts.map(({ text }) => /^```python\n(# Adds.*)\n```$/s.exec(text)[1])
  expect(bodies.join('\n\n')).toBe(definitions.join('\n\n'))
  expect(parts.filter(({ text, fields }) => text.length > 200 || fields.headings.length)).toEqual(
    [],
  )
})

test('a source file has no headings, and each part cites its lines', async () => {
  const file = `\n\n${definitions.join('\n\n\n')}\n`
  const url = 'file:///add.py'
  const extractor = await instanceOf(extract, {})
  const { text, ...rest } = await extractor.transform(
    { id: 'add.py', url, body: new Blob([file]) },
    call,
  )
  const parts = await split(text, { size: 200 }, rest)
  expect(parts.length).toBeGreaterThan(5)
  for (const { text, fields } of parts) {
    const [, first, last] = /^file:\/\/\/add\.py#L(\d+)-L(\d+)$/.exec(fields.citation)
    expect(
      file
        .split('\n')
        .slice(first - 1, last)
        .join('\n'),
    ).toBe(text)
    expect([fields.headings, text.slice(0, 6)]).toEqual([[], '# Adds'])
  }
})

test.each([
  [{ page: 3 }, { citation: 'https://example.org/a#page=3', page: 3 }],
  [{ slide: 2 }, { citation: 'https://example.org/a#slide=2', slide: 2 }],
  [{ sheet: 'Q1 sales' }, { citation: "https://example.org/a#'Q1%20sales'!A1", sheet: 'Q1 sales' }],
])('a part stays within one place, and cites it: %j', async (place, expected) => {
  const blocks = [
    { type: 'paragraph', start: 0, end: 5, page: 1 },
    { type: 'paragraph', start: 7, end: 12, ...place },
  ]
  const parts = await split('# One\n\n# Two\n\nRest', {}, { url: 'https://example.org/a', blocks })
  expect(parts[1]).toMatchObject({ text: '# Two\n\nRest', fields: { headings: [], ...expected } })
})

test('tiny sections share a part, and larger ones keep their own path and anchor', async () => {
  const long = 'Some words. '.repeat(20).trim()
  const text = `# Pool\n\nOpen.\n\n## Towels & robes\n\n${long}\n\n## A\n\nYes.\n\n## B\n\nNo.\n\n## Prices {#cost}\n\n${long}`
  const parts = await split(
    text,
    {},
    { url: 'https://example.org/a.md', mimeType: 'text/markdown' },
  )
  expect(
    parts.map(({ text, fields }) => [
      text.slice(0, 6),
      fields.headings,
      fields.citation.split('#')[1],
    ]),
  ).toEqual([
    ['# Pool', ['Pool', 'Towels & robes'], 'towels--robes'],
    ['## A\n\n', ['Pool'], 'a'],
    ['## Pri', ['Pool', 'Prices'], 'cost'],
  ])
})

test('base64 is dropped, and a hash is not', async () => {
  const data = Buffer.from(Array.from({ length: 6000 }, (_, at) => (at * 37) % 256)).toString(
    'base64',
  )
  const hash = 'ab12'.repeat(64)
  const text = `![Plan](data:image/png;base64,${data})\n\nKey: ${data}\n\n${data.replace(/.{76}/g, '$&\n')}\n\n${hash}`
  expect(await textsOf(text, {})).toEqual([`![Plan](data:image/png)\n\nKey:\n\n${hash}`])
})

test('sizes may count tokens', async () => {
  const text = `${'The loom is idle. '.repeat(100)}<|endoftext|>\n\n${'今日はよく晴れています。'.repeat(100)}`
  const counts = (await textsOf(text, { unit: 'tokens', size: 100 })).map((part) =>
    countTokens(part, { disallowedSpecial: new Set() }),
  )
  expect(Math.max(...counts)).toBeLessThanOrEqual(100)
  expect(Math.max(...counts)).toBeGreaterThan(70)
})
