import { describe, expect, test } from 'vitest'
import { read } from './test/read.ts'
import { type PdfExtras, pdfOf } from './test/samples.ts'

const font = (name: string, more = '') =>
  `<< /Type /Font /Subtype /Type1 /BaseFont /${name} ${more} >>`
const hebrewLetters = '/Encoding << /Differences [97 /alef /bet /gimel /dalet] >>'
const fonts = `/Bold ${font('Helvetica-Bold')} /Mono ${font('Courier')}
  /Hebrew ${font('Helvetica', `${hebrewLetters} /FirstChar 97 /LastChar 100 /Widths [500 500 500 500]`)}`

/** Shows text with its baseline `y` points below the top of the page. */
const at = (x: number, y: number, text: string, style = 'F1 10') =>
  `BT /${style} Tf ${x} ${792 - y} Td (${text}) Tj ET\n`
const lines = (x: number, y: number, texts: string[], style?: string) =>
  texts.map((text, index) => at(x, y + 12 * index, text, style)).join('')
const rule = (x1: number, y1: number, x2: number, y2: number) =>
  `${x1} ${792 - y1} m ${x2} ${792 - y2} l S\n`
const cells = (y: number, rows: string[][]) =>
  rows
    .flatMap((row, down) => row.map((text, across) => at(55 + 100 * across, y + 20 * down, text)))
    .join('')

const readPdf = (pages: string[], extras: PdfExtras = {}) =>
  read('a.pdf', pdfOf(pages, {}, '', { fonts, ...extras }))
const textOf = async (...args: Parameters<typeof readPdf>) => (await readPdf(...args)).text

const sentence = ['The orchard is open to visitors on every day of', 'the week during the harvest.']
const prose = sentence.join(' ')
const paragraph = (y: number) => lines(50, y, sentence)

describe('reading order', () => {
  const left = [
    'Apples are picked in the first weeks of',
    'autumn and are then kept in a cool and',
    'dark cellar until the winter is well over.',
  ]
  const right = [
    'Pears are picked while they are still hard',
    'and are left to ripen on the open shelves',
    'of the barn behind the old farm house.',
  ]
  const title = at(150, 150, 'How the fruit of the orchard is kept', 'F1 18')

  test.each([
    ['right column first', lines(320, 200, right) + lines(50, 200, left) + title],
    [
      'line by line',
      title +
        left
          .map((text, row) => at(50, 200 + 12 * row, text) + at(320, 200 + 12 * row, right[row]))
          .join(''),
    ],
  ])('reads columns that are drawn %s', async (_, page) => {
    expect(await textOf([page])).toBe(
      `# How the fruit of the orchard is kept\n\n${left.join(' ')}\n\n${right.join(' ')}`,
    )
  })

  test('reads a page that is drawn on its side', async () => {
    expect(await textOf([`0 1 -1 0 792 0 cm ${paragraph(300)}`])).toBe(prose)
  })

  test('reads right-to-left text, with its numbers from left to right', async () => {
    const page =
      at(100, 200, 'dc', 'Hebrew 10') + at(114, 200, '47.5') + at(138, 200, 'ba', 'Hebrew 10')
    expect(await textOf([page])).toBe('אב 47.5 גד')
  })
})

describe('headings', () => {
  test('have levels by size and weight, and every block has its page', async () => {
    const { text = '', blocks = [] } = await readPdf([
      at(50, 150, 'Orchard', 'F1 20') + paragraph(180),
      at(50, 150, 'Visits', 'Bold 10') + paragraph(165),
    ])
    expect(
      blocks.map(({ start, end, ...block }) => ({ ...block, text: text.slice(start, end) })),
    ).toEqual([
      { type: 'heading', level: 1, page: 1, text: '# Orchard' },
      { type: 'paragraph', page: 1, text: prose },
      { type: 'heading', level: 2, page: 2, text: '## Visits' },
      { type: 'paragraph', page: 2, text: prose },
    ])
  })

  test('come from the outline, even one that loops', async () => {
    const objects = [
      '<< /First 8 0 R >>',
      '<< /Title (Orchard) /Dest [5 0 R /Fit] /First 9 0 R /Next 8 0 R >>',
      '<< /Title (Visits) /Dest [5 0 R /Fit] >>',
    ]
    const page = at(50, 150, 'Orchard') + at(50, 180, 'Visits') + paragraph(210)
    expect(await textOf([page], { catalog: '/Outlines 7 0 R', objects })).toBe(
      `# Orchard\n\n## Visits\n\n${prose}`,
    )
  })

  test('come from tags', async () => {
    const extras = {
      catalog: '/MarkInfo << /Marked true >> /StructTreeRoot 7 0 R',
      page: '/StructParents 0',
      objects: [
        '<< /Type /StructTreeRoot /K [8 0 R] /ParentTree << /Nums [0 [8 0 R]] >> >>',
        '<< /Type /StructElem /S /H3 /P 7 0 R /Pg 5 0 R /K 0 >>',
      ],
    }
    const page = `/H3 << /MCID 0 >> BDC ${at(50, 150, 'Visits')} EMC ${paragraph(162)}`
    expect(await textOf([page], extras)).toBe(`### Visits\n\n${prose}`)
  })
})

test('lists keep their nesting, and code its indents', async () => {
  const list =
    at(50, 200, '\\225 Apples') + at(70, 212, '\\225 Russet') + at(50, 224, '\\225 Pears')
  const code = at(50, 260, '# pick', 'Mono 10') + at(62, 272, 'make harvest', 'Mono 10')
  expect(await textOf([paragraph(150) + list + code])).toBe(
    `${prose}\n\n- Apples\n    - Russet\n- Pears\n\n\`\`\`\n# pick\n  make harvest\n\`\`\``,
  )
})

describe('tables', () => {
  const rows = [
    ['Fruit', 'Monday', 'Friday'],
    ['Apples', '', '14'],
    ['Pears|Quinces', '9', ''],
  ]
  const table =
    '| Fruit | Monday | Friday |\n| --- | --- | --- |\n| Apples |  | 14 |\n| Pears\\|Quinces | 9 |  |'
  const grid = [0, 1, 2, 3].map(
    (n) => rule(50, 186 + 20 * n, 350, 186 + 20 * n) + rule(50 + 100 * n, 186, 50 + 100 * n, 246),
  )

  test.each([
    ['ruled', grid.join('')],
    ['unruled', ''],
  ])('%s ones keep empty cells in place', async (_, rules) => {
    const page = paragraph(150) + rules + cells(200, rows) + paragraph(280)
    expect(await textOf([page])).toBe(`${prose}\n\n${table}\n\n${prose}`)
  })

  test('a table of contents loses its dots, and has no headings', async () => {
    const page = lines(50, 200, ['Apples . . . . . . . 3', 'Pears . . . . . . . 12'], 'Bold 14')
    expect(await textOf([page + paragraph(300)])).toContain(
      '| Apples | 3 |\n| --- | --- |\n| Pears | 12 |',
    )
  })
})

describe('margins', () => {
  test('running headers and page numbers do not break a sentence', async () => {
    const pages = sentence.map(
      (text, n) => at(50, 40, 'Orchard news') + at(50, 300, text) + at(300, 760, `${n + 1}`),
    )
    expect(await textOf(pages)).toBe(prose)
  })

  test('a single page loses its header and number, and keeps its title and footnote', async () => {
    const header = at(50, 30, 'Orchard news', 'F1 8') + at(50, 70, 'Visits', 'F1 16')
    const footer = at(50, 730, '1 Except in the rain.', 'F1 8') + at(280, 765, 'Page 3 of 9')
    expect(await textOf([header + paragraph(100) + footer])).toBe(
      `# Visits\n\n${prose}\n\n1 Except in the rain.`,
    )
  })

  test('lines are kept if the file has no others', async () => {
    expect(await textOf([at(50, 40, '42'), at(50, 40, '43')])).toBe('42\n\n43')
  })
})

test.each([
  ['admin-', 'istrator', 'administrator'],
  ['self-', 'service', 'self-service'],
  ['cider-', 'press, a cider-press', 'cider-press, a cider-press'],
  ['Anglo-', 'Saxon', 'Anglo-Saxon'],
  ['pre-', 'and post-war', 'pre- and post-war'],
])('a line that ends in %s is joined to %s', async (end, start, joined) => {
  const page = lines(50, 200, [`This is a long line of text about the ${end}`, start])
  expect(await textOf([page])).toBe(`This is a long line of text about the ${joined}`)
})

test('form values follow their labels, but a password does not', async () => {
  const field = (y: number, entries: string) =>
    `<< /Type /Annot /Subtype /Widget /T (f${y}) /Rect [150 ${786 - y} 300 ${806 - y}] ${entries} >>`
  const objects = [
    field(200, '/FT /Tx /V (Marlowe Quince)'),
    field(240, '/FT /Ch /Ff 131072 /V (r) /Opt [[(r) (Riverside)]]'),
    field(280, '/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 6 0 R >> >>'),
    field(320, '/FT /Tx /Ff 8192 /V (hunter2)'),
  ]
  const fields = '[7 0 R 8 0 R 9 0 R 10 0 R]'
  const page = ['Name:', 'Plot:', 'Shed:', 'Password:'].map((label, n) =>
    at(50, 200 + 40 * n, label),
  )
  const extras = {
    catalog: `/AcroForm << /Fields ${fields} >>`,
    page: `/Annots ${fields}`,
    objects,
  }
  expect(await textOf([page.join('')], extras)).toBe(
    'Name: Marlowe Quince\n\nPlot: Riverside\n\nShed: [x]\n\nPassword:',
  )
})

test('a page of scattered words and rules loses no word', async () => {
  const count = 5000
  const scattered = Array.from({ length: count }, (_, n) => {
    const [x, y] = [(n * 37) % 601, 150 + ((n * 53) % 499)]
    return at(x, y, `w${n}`, 'F1 1') + rule(x, y, x + 9, y) + rule(x, y, x, y + 9)
  })
  expect(new Set((await textOf([scattered.join('')]))?.match(/w\d+/g)).size).toBe(count)
})
