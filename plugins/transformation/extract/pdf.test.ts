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

  test('puts a figure that is level with a line after its sentence', async () => {
    const page = lines(50, 200, left) + at(300, 212, '38%', 'F1 16')
    expect(await textOf([page])).toBe(`${left.join(' ')}\n\n38%`)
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

  test('take in the label of their chapter', async () => {
    const page = at(50, 150, 'Chapter 2', 'Bold 16') + at(50, 200, 'Visits', 'Bold 22')
    expect(await textOf([page + paragraph(240)])).toBe(`# Chapter 2 Visits\n\n${prose}`)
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

  test('shading sets off a header that has no rule under it', async () => {
    const rules = grid.join('').replace(rule(50, 206, 350, 206), '')
    expect(await textOf([`50 586 300 20 re f ${rules}${cells(200, rows)}`])).toBe(table)
  })

  test('a merged cell is repeated in its rows', async () => {
    const rules = grid.join('').replace(rule(50, 226, 350, 226), rule(150, 226, 350, 226))
    const page = rules + cells(200, [rows[0], rows[1], ['', '9', '']])
    expect(await textOf([page])).toContain('| Apples |  | 14 |\n| Apples | 9 |  |')
  })

  test('a name that is too long for its cell stays whole', async () => {
    const name = 'BT /F1 10 Tf 55 552 Td (/var/lib/orchard/harvests) Tj /Mono 10 Tf (.txt) Tj ET'
    const page = grid.join('') + cells(200, rows.slice(0, 2)) + name
    expect(await textOf([page])).toContain('| /var/lib/orchard/harvests.txt |  |  |')
  })

  test('a label over two columns heads both', async () => {
    const header = at(55, 180, 'Fruit') + at(155, 180, 'Crates picked in the morning')
    const page =
      header +
      cells(200, [
        ['Apples', '3', '14'],
        ['Pears', '9', '2'],
      ])
    expect(await textOf([page])).toMatch(
      /^\| Fruit( \| Crates picked in the morning){2} \|\n\| ---/,
    )
  })

  test('a bold header makes a table of one row, and is repeated on the next page', async () => {
    const header = at(55, 180, 'Fruit', 'Bold 10') + at(155, 180, 'Crates', 'Bold 10')
    const rest = [
      ['Pears', '9'],
      ['Plums', '4'],
      ['Figs', '1'],
    ]
    const top = '| Fruit | Crates |\n| --- | --- |\n'
    expect(await textOf([header + cells(200, [['Apples', '3']]), cells(200, rest)])).toContain(
      `${top}| Apples | 3 |\n\n${top}| Pears | 9 |`,
    )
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

describe('annotations', () => {
  const annotated = (pages: string[], ...entries: string[]) => {
    const objects = entries.map((entry) => `<< /Type /Annot /Rect [90 586 200 606] ${entry} >>`)
    const references = objects.map((_, n) => `${5 + 2 * pages.length + n} 0 R`)
    return textOf(pages, { page: `/Annots [${references.join(' ')}]`, objects })
  }

  test('follow the text of their page, unless they are hidden or only repeat another', async () => {
    const text = await annotated(
      [paragraph(150)],
      '/Subtype /FreeText /Contents (Closed in May)',
      '/Subtype /Highlight /Contents (Every day?)',
      '/Subtype /Popup /Contents (Every day?)',
      '/Subtype /Link /Contents (A link)',
      '/Subtype /Text /F 2 /Contents (Hidden)',
    )
    expect(text).toBe(`${prose}\n\nClosed in May\n\nComment: Every day?`)
  })

  test('may be all the text of a file', async () => {
    expect(await annotated([''], '/Subtype /FreeText /Contents (Closed)')).toBe('Closed')
  })

  test('follow a label when they are typed into a form', async () => {
    const page = at(50, 200, 'Name:') + paragraph(240)
    const entry = '/Subtype /FreeText /IT /FreeTextTypeWriter /Contents (Quince)'
    expect(await annotated([page], entry)).toBe(`Name: Quince\n\n${prose}`)
  })

  test('do not break a sentence that runs over pages', async () => {
    const pages = sentence.map((text) => at(50, 300, text))
    expect(await annotated(pages, '/Subtype /Text /Contents (Yes)')).toContain(prose)
  })
})

describe('a font that does not give its characters', () => {
  const descriptor = '<< /Type /FontDescriptor /FontName /Bare /Flags 4 >>'
  const bare = `/Bare << /Type /Font /Subtype /Type0 /BaseFont /Bare /Encoding /Identity-H
    /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Bare /DW 700
    /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >>
    /FontDescriptor ${descriptor} >>] >>`
  /** Most TrueType fonts number their glyphs 29 below ASCII. */
  function glyphs(y: number, text: string, shift = -29) {
    const numbers = [...text].map((letter) => letter.charCodeAt(0) + shift)
    const hex = numbers.map((number) => number.toString(16).padStart(4, '0')).join('')
    return `BT /Bare 10 Tf 50 ${792 - y} Td <${hex}> Tj ET\n`
  }
  const readBare = (page: string) => readPdf([page], { fonts: bare })

  test.each(['Closed on Sundays', 'Sundays'])(
    'leaves a mark and a warning for %s',
    async (text) => {
      expect(await readBare(at(50, 150, 'Visits') + glyphs(200, text))).toMatchObject({
        text: 'Visits\n\n\ufffd',
        warning: expect.stringMatching(/page 1 is missing.*`trawld setup ocr`/),
      })
    },
  )

  test('has its file skipped if there is no other text', async () => {
    await expect(readBare(glyphs(200, prose))).rejects.toMatchObject({
      message: expect.stringContaining('`trawld setup ocr`'),
      warns: true,
    })
  })

  test('is read if its glyphs are numbered as Unicode', async () => {
    const text = 'The café is closed on Sundays'
    expect(await readBare(glyphs(200, text, 0))).toMatchObject({ text, warning: undefined })
  })

  test('may draw a bullet', async () => {
    const content = await readBare(glyphs(200, '!') + at(62, 200, 'Apples'))
    expect(content).toMatchObject({ text: '- Apples', warning: undefined })
  })
})

test.each([
  ['an exponent', '(2) Tj /F1 7 Tf 4 Ts (10) Tj', '2^10'],
  ['an ordinal', '(1) Tj /F1 7 Tf 4 Ts (st) Tj', '1st'],
  ['a subscript', '(H) Tj /F1 7 Tf -2 Ts (2) Tj /F1 10 Tf 0 Ts (O) Tj', 'H2O'],
  ['the number of a footnote', '/F1 7 Tf 4 Ts (1) Tj /F1 10 Tf 0 Ts (Pears) Tj', '1 Pears'],
  ['an accent over a letter', '[(caf) -110 (\\264) 443 (es)] TJ', 'cafés'],
  ['an accent beside a letter', '(it\\264s) Tj', 'it´s'],
])('%s is read as it is meant', async (_, shown, text) => {
  expect(await textOf([`BT /F1 10 Tf 50 500 Td ${shown} ET`])).toBe(text)
})

test("reads a portfolio's files after its own pages", async () => {
  const objects = ['<< /Type /EmbeddedFile /Length 10 >>\nstream\nPick pears\nendstream']
  const file = (name) => `(${name}) << /Type /Filespec /F (${name}) /EF << /F 7 0 R >> >>`
  const catalog = `/Names << /EmbeddedFiles << /Names [${file('a.joboptions')} ${file('plan.txt')}] >> >>`
  const { text, blocks } = await readPdf([paragraph(200)], { catalog, objects })
  expect(text).toBe(`${prose}\n\n# plan.txt\n\nPick pears`)
  expect(blocks.map(({ page }) => page)).toEqual([1, undefined, undefined])
})

test('a line of only hash signs is escaped', async () => {
  expect(await textOf([paragraph(200) + at(50, 300, '##')])).toBe(`${prose}\n\n\\##`)
})
