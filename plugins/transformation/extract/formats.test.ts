import { describe, expect, test } from 'vitest'
import { read } from './test/read.ts'
import {
  docxOf,
  emailOf,
  makeSample,
  openDocumentOf,
  pdfOf,
  writers,
  xlsxOf,
} from './test/samples.ts'

const textOf = async (name: string, content: string | Buffer) => (await read(name, content)).text

describe('Markdown', () => {
  test('takes its title from the first heading outside code, underlined or not', async () => {
    const document = await read('a.md', '```sh\n# comment\n```\n\nGuide\n=====\n\nText\n\n---\n')
    expect(document.title).toBe('Guide')
    expect(document.text).toBe('```sh\n# comment\n```\n\n# Guide\n\nText\n\n---')
  })

  test('lifts front matter, also from a file saved on Windows', async () => {
    const document = await read('a.md', '\ufeff---\r\ntitle: 1.10\r\ntags: [a, b]\r\n---\r\nText')
    expect(document).toMatchObject({ title: '1.10', text: 'Text', fields: { tags: ['a', 'b'] } })
  })

  test('keeps text between two rules', async () => {
    expect(await textOf('a.md', '---\nJust words\n\n---\nMore')).toContain('Just words')
  })
})

test.each([
  ['commas', 'name,note\nTea,"hot, ""strong""\nand sweet"\nMilk,\n'],
  ['semicolons', 'name;note\r\n\r\nTea;"hot, ""strong""\r\nand sweet"\r\nMilk;\r\n;\r\n'],
  ['tabs', 'name\tnote\nTea\thot, "strong" and sweet\nMilk\t'],
  ["Excel's hint", 'sep=^\nname^note\nTea^hot, "strong" and sweet\nMilk^'],
])('CSV with %s gives the same rows', async (_, content) => {
  expect(await textOf('a.csv', content)).toBe(
    '| name | note |\n| --- | --- |\n| Tea | hot, "strong" and sweet |\n| Milk |  |',
  )
})

describe('JSON', () => {
  test('gives its values, with long numbers exact and comments allowed', async () => {
    const json = '{ "id": 9007199254740993, // key\n "tags": ["caf\\u00e9"], "none": null, }'
    expect(await textOf('a.json', json)).toBe('id: 9007199254740993\ntags:\ncafé')
  })

  test('may have NaN and Infinity, as Python writes them', async () => {
    const json = '{"a": NaN, "b": [-Infinity, 1, NaN], "c": "kept", "d": Infinity}'
    expect(await textOf('a.json', json)).toBe('b:\n1\nc: kept')
  })

  test('may have a record on each line, and then has no one title', async () => {
    const document = await read('a.jsonl', '{"title":"a"}\n{"title":"b"}\n')
    expect(document.text).toBe('title: a\n\ntitle: b')
    expect(document.title).toBeUndefined()
  })
})

test('XML gives mixed content, CDATA and attributes, in its declared encoding', async () => {
  const xml = `<?xml version="1.0" encoding="koi8-r"?><r xmlns="urn:a"><p>un<b>do</b> \xc4\xc1</p>
    <p><![CDATA[a < b]]></p><row name="Tea"/></r>`
  expect(await textOf('a.xml', Buffer.from(xml, 'latin1'))).toBe('undo да\n\na < b\n\nTea')
})

test('a break in XML keeps words apart', async () => {
  expect(await textOf('a.xml', '<r><p>one<br/>two<lb/>three</p></r>')).toBe('one two three')
})

describe('DOCX', () => {
  const run = (text: string) => `<w:r><w:t>${text}</w:t></w:r>`
  const cell = (...texts: string[]) =>
    `<w:tc>${texts.map((text) => `<w:p>${run(text)}</w:p>`).join('')}</w:tc>`

  test('gives lists, tables and footnotes', async () => {
    const body = `<w:p><w:pPr><w:numPr/><w:tabs><w:tab/></w:tabs></w:pPr>${run('Ent')}${run('ry')}</w:p>
      <w:tbl><w:tr>${cell('a', 'b')}${cell()}${cell('c')}</w:tr><w:tr>${cell('d')}</w:tr></w:tbl>`
    const notes = { 'word/notes.xml': `<w:footnotes><w:p>${run('Note')}</w:p></w:footnotes>` }
    expect(await textOf('a.docx', docxOf(body, notes))).toBe(
      '- Entry\n\n| a b | c |\n| --- | --- |\n| d |  |\n\nNote',
    )
  })

  test('leaves out deleted text, field codes and the second copy of a text box', async () => {
    const body = `<w:p><w:del><w:r><w:delText>old</w:delText></w:r></w:del>
      <w:moveFrom>${run('moved')}</w:moveFrom><w:r><w:instrText>PAGE</w:instrText></w:r>
      <mc:Choice>${run('Box')}</mc:Choice><mc:Fallback>${run('Box')}</mc:Fallback></w:p>`
    expect(await textOf('a.docx', docxOf(body))).toBe('Box')
  })
})

describe('XLSX', () => {
  const styles = {
    'xl/styles.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[Red]0 &quot;days&quot;"/>
      <numFmt numFmtId="165" formatCode="dd/mm/yy hh:mm"/></numFmts><cellXfs><xf/><xf numFmtId="14"/>
      <xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="9"/><xf numFmtId="20"/></cellXfs></styleSheet>`,
  }

  test('shows values as people see them, and not formulas', async () => {
    const values = ['0.10000000000000001', '45351', '3', '45351.75', '0.07', '0.5']
    const cells = values.map((value, style) => `<c s="${style}"><f>A9</f><v>${value}</v></c>`)
    const last = '<c r="H1" t="inlineStr"><is><t>end</t></is></c><c t="b"><v>1</v></c>'
    expect(await textOf('a.xlsx', xlsxOf(`<row>${cells.join('')}${last}</row>`, styles))).toBe(
      `# Data\n\n| 0.1 | 2024-02-29 | 3 days | 2024-02-29 18:00:00 | 7% | 12:00:00 | end | TRUE |\n|${' --- |'.repeat(8)}`,
    )
  })

  test('counts dates from 1904 where the workbook says so', async () => {
    const workbook = '<workbook><workbookPr date1904="1"/><sheet name="A" r:id="r0"/></workbook>'
    const file = xlsxOf('<row><c s="1"><v>1</v></c></row>', {
      ...styles,
      'xl/workbook.xml': workbook,
    })
    expect(await textOf('a.xlsx', file)).toContain('1904-01-02')
  })
})

test('an OpenDocument sheet repeats cells, but not its empty margin', async () => {
  const body = `<table:table table:name="Stock"><table:table-row>
    <table:table-cell table:number-columns-repeated="2"><text:p>a<text:s/>b</text:p></table:table-cell>
    <table:table-cell table:number-columns-repeated="16000"/></table:table-row></table:table>`
  expect(await textOf('a.ods', openDocumentOf('spreadsheet', body))).toBe(
    '# Stock\n\n| a b | a b |\n| --- | --- |',
  )
})

test.each([
  ['a code page', String.raw`\ansicpg1251 \'e4\'e0`, 'да'],
  ["a font's charset", String.raw`{\fonttbl{\f1\fcharset128 M;}}{\f1\'93\'fa\'95\\}\'e9`, '日表é'],
  ['Unicode', String.raw`\u8364?{\uc2\u-10179\'3f\'3f\u-8704??}!`, '€😀!'],
  [
    'a table',
    String.raw`\intbl a\par b\cell c\cell\row\pard d\par`,
    '| a b | c |\n| --- | --- |\n\nd',
  ],
  ['a heading style', String.raw`{\stylesheet{\s2 heading 2;}}\s2 a\par\pard b`, '## a\n\nb'],
  ['a link', String.raw`{\field{\*\fldinst HYPERLINK "x"}{\fldrslt a}}`, 'a'],
  ['hidden parts', String.raw`a{\pict\bin2 }}}{\*\new x}{\v y}{\deleted z}\{b\}`, 'a{b}'],
])('RTF with %s', async (_, body, text) => {
  expect(await textOf('a.rtf', `{\\rtf1${body}}`)).toBe(text)
})

test('a PDF joins a word that a hyphen broke, and divides pages', async () => {
  const pages = ["(a con-)' (tract was signed)'", "(next)'"]
  const file = pdfOf(pages.map((page) => `BT /F1 10 Tf 12 TL 50 700 Td ${page} ET`))
  expect(await textOf('a.pdf', file)).toBe('a contract was signed\n\nnext')
})

test('an e-mail gives its headers, its HTML and the attachments that can be read', async () => {
  const sample = makeSample(1)
  const headers = [
    'From: Sales <sales@example.org>',
    'To: Team: a@example.org, b@example.org;',
    'Subject: =?iso-8859-1?Q?Caf=E9?=',
    'Date: Thu, 29 Feb 2024 10:00:00 +0100',
  ]
  const mail = emailOf(headers, [
    ['text/html; charset=iso-8859-1', Buffer.from('<p>Voil\xe0</p>', 'latin1')],
    ['image/png; name=logo.png', Buffer.alloc(99)],
    ['application/octet-stream; name=offer.docx', writers.docx(sample)],
  ])
  const document = await read('a.eml', mail)
  expect(document.title).toBe('Café')
  expect(document.text).toBe(`Voilà\n\n# offer.docx\n\n${await textOf('a', writers.docx(sample))}`)
  expect(document.fields).toEqual({
    author: 'Sales <sales@example.org>',
    to: ['a@example.org', 'b@example.org'],
    date: '2024-02-29T09:00:00.000Z',
    attachments: ['logo.png', 'offer.docx'],
  })
})

test('the rows above the header of a CSV are captions', async () => {
  const { text } = await read('a.csv', 'Stock,,\n\npart,count,bin\nreed,4,A\n')
  expect(text).toBe('Stock\n\n| part | count | bin |\n| --- | --- | --- |\n| reed | 4 | A |')
  expect((await read('a.csv', 'n,n,n\n1,2,3')).text).toMatch(/^\| n \| n \| n \|/)
})

test('a long CSV keeps the cells that span its slices, and warns of an open quote', async () => {
  const cell = `é${'x'.repeat(999)}\r\n`.repeat(30)
  const { text, warning } = await read('a.csv', `a;b;c\r\n${`"${cell}";1;2\r\n`.repeat(20)}`)
  const row = `| ${cell.replaceAll('\r\n', ' ')}| 1 | 2 |`
  expect(text?.split('\n').slice(2)).toEqual(Array(20).fill(row))
  expect(warning).toBeUndefined()
  expect((await read('a.csv', 'a,b\n1,"x\n2,y')).warning).toContain('never closed')
})

test('a log loses its terminal colours', async () => {
  expect((await read('a.log', '\x1b[1;32mok\x1b[0m done')).text).toBe('ok done')
})
