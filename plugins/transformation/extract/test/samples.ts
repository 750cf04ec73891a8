import { deflateSync } from 'node:zlib'
import { strToU8, zipSync } from 'fflate'

/** A document to write in each format. Its text should be Latin-1, which the PDF's font has. */
export interface Sample {
  title: string
  author: string
  sections: { heading: string; paragraphs: string[] }[]
}

const words = `index crawl folder daemon change version record output queue search document section
  budget harbour quarterly review meeting supplier contract delivery café the of and with for`.split(
  /\s+/,
)

/** A sample of about 1 kB of text for each section, the same for the same arguments. */
export function makeSample(sections: number, seed = 1): Sample {
  let state = seed
  const phrase = (length: number) =>
    Array.from({ length }, () => {
      state = (state * 48_271) % 2_147_483_647
      return words[state % words.length]
    }).join(' ')
  return {
    title: `Report ${seed}`,
    author: 'Records Office',
    sections: Array.from({ length: sections }, (_, index) => ({
      heading: `Section ${index + 1} ${phrase(2)}`,
      paragraphs: [1, 2, 3].map(() => `The ${phrase(45)}.`),
    })),
  }
}

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

const each = <T>(list: T[], write: (entry: T, index: number) => string) => list.map(write).join('')

/** Writes each section as its heading and then its paragraphs, with markup escaped. */
const flow = (sample: Sample, heading: (text: string) => string, paragraph: typeof heading) =>
  each(
    sample.sections,
    (section) =>
      heading(escaped(section.heading)) + each(section.paragraphs.map(escaped), paragraph),
  )

export function zip(entries: Record<string, string | Uint8Array>): Buffer {
  const files = Object.entries(entries).map(([name, content]) => [
    name,
    [
      typeof content === 'string' ? strToU8(content) : content,
      { level: name === 'mimetype' ? 0 : 1 },
    ],
  ])
  return Buffer.from(zipSync(Object.fromEntries(files), { mtime: '2020-01-01' }))
}

const schemas = 'http://schemas.openxmlformats.org'
const relationTypes = `${schemas}/officeDocument/2006/relationships`

/** A `.rels` entry from `[type, target]` pairs, whose ids are `r0`, `r1` and so on. */
export function relations(...list: [type: string, target: string][]): string {
  const entries = each(list, ([type, target], index) => {
    const uri = type.includes(':') ? type : `${relationTypes}/${type}`
    return `<Relationship Id="r${index}" Type="${uri}" Target="${target}"/>`
  })
  return `<Relationships xmlns="${schemas}/package/2006/relationships">${entries}</Relationships>`
}

type Entries = Record<string, string>
type Properties = Partial<Pick<Sample, 'title' | 'author'>>

function officeFile(main: string, entries: Entries, { title = '', author = '' }: Properties) {
  const core = `${schemas}/package/2006/relationships/metadata/core-properties`
  return zip({
    '_rels/.rels': relations(['officeDocument', main], [core, 'docProps/core.xml']),
    'docProps/core.xml': `<cp:coreProperties><dc:title>${escaped(title)}</dc:title>
      <dc:creator>${escaped(author)}</dc:creator></cp:coreProperties>`,
    ...entries,
  })
}

/** A DOCX with this XML as its body, and the style `H1` for headings. */
export function docxOf(body: string, entries: Entries = {}, properties: Properties = {}): Buffer {
  const all = {
    'word/document.xml': `<w:document><w:body>${body}</w:body></w:document>`,
    'word/_rels/document.xml.rels': relations(['styles', 'styles.xml'], ['footnotes', 'notes.xml']),
    'word/styles.xml':
      '<w:styles><w:style w:styleId="H1"><w:name w:val="heading 1"/></w:style></w:styles>',
    ...entries,
  }
  return officeFile('word/document.xml', all, properties)
}

/** An XLSX with this XML as the rows of its one sheet. */
export function xlsxOf(rows: string, entries: Entries = {}, properties: Properties = {}): Buffer {
  const all = {
    'xl/workbook.xml': '<workbook><sheets><sheet name="Data" r:id="r0"/></sheets></workbook>',
    'xl/_rels/workbook.xml.rels': relations(
      ['worksheet', '/xl/worksheets/sheet1.xml'],
      ['sharedStrings', 'sharedStrings.xml'],
      ['styles', 'styles.xml'],
    ),
    'xl/worksheets/sheet1.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
    ...entries,
  }
  return officeFile('xl/workbook.xml', all, properties)
}

/** An OpenDocument file of a kind such as `text`, with this XML as its body. */
export function openDocumentOf(kind: string, body: string, properties: Properties = {}): Buffer {
  const mimetype = `application/vnd.oasis.opendocument.${kind}`
  return zip({
    mimetype,
    'META-INF/manifest.xml': `<manifest:manifest>
      <manifest:file-entry manifest:full-path="/" manifest:media-type="${mimetype}"/>
      </manifest:manifest>`,
    'content.xml': `<office:document-content><office:body>${body}</office:body></office:document-content>`,
    'meta.xml': `<office:meta><dc:title>${escaped(properties.title ?? '')}</dc:title>
      <meta:initial-creator>${escaped(properties.author ?? '')}</meta:initial-creator></office:meta>`,
  })
}

/** Entries to add to a PDF's dictionaries, and objects to add after its pages. */
export interface PdfExtras {
  catalog?: string
  page?: string
  fonts?: string
  objects?: string[]
}

/** A PDF with one page for each content stream. `trailer` adds to its trailer dictionary. */
export function pdfOf(
  pages: (string | Buffer)[],
  properties: Properties = {},
  trailer = '',
  extras: PdfExtras = {},
) {
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R ${extras.catalog ?? ''} >>`,
    `<< /Type /Pages /Count ${pages.length} /Kids [${each(pages, (_, at) => `${5 + 2 * at} 0 R `)}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>',
    `<< /Title (${properties.title ?? ''}) /Author (${properties.author ?? ''}) >>`,
    ...pages.flatMap((page, at) => {
      const bytes = typeof page === 'string' ? Buffer.from(page, 'latin1') : page
      const stream = deflateSync(bytes).toString('latin1')
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${6 + 2 * at} 0 R
          /Resources << /Font << /F1 3 0 R ${extras.fonts ?? ''} >> >> ${extras.page ?? ''} >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
      ]
    }),
    ...(extras.objects ?? []),
  ]
  let file = '%PDF-1.4\n'
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`
    file += `${at + 1} 0 obj\n${object}\nendobj\n`
  }
  const dictionary = `<< /Size ${objects.length + 1} /Root 1 0 R /Info 4 0 R ${trailer} >>`
  const end = `trailer\n${dictionary}\nstartxref\n${file.length}\n%%EOF\n`
  return Buffer.from(file + table + end, 'latin1')
}

function pdf(sample: Sample): Buffer {
  const lines = sample.sections
    .flatMap(({ heading, paragraphs }) => [heading, ...paragraphs])
    .flatMap((text) => text.match(/\S.{0,95}(?= |$)/g) ?? [])
  const pages: string[] = []
  for (let at = 0; at < lines.length; at += 50) {
    const shown = each(lines.slice(at, at + 50), (line) => `(${line.replace(/[()\\]/g, '\\$&')})'`)
    pages.push(`BT /F1 10 Tf 14 TL 50 760 Td ${shown} ET`)
  }
  return pdfOf(pages, sample)
}

function docx(sample: Sample): Buffer {
  const paragraph = (text: string, style = '') => `<w:p>${style}<w:r><w:t>${text}</w:t></w:r></w:p>`
  const body = flow(
    sample,
    (text) => paragraph(text, '<w:pPr><w:pStyle w:val="H1"/></w:pPr>'),
    (text) => paragraph(text),
  )
  return docxOf(body, {}, sample)
}

const rowsOf = (sample: Sample) =>
  sample.sections.map(({ heading, paragraphs }) => [heading, ...paragraphs])

function xlsx(sample: Sample): Buffer {
  const strings: string[] = []
  const cell = (text: string) => `<c t="s"><v>${strings.push(escaped(text)) - 1}</v></c>`
  const rows = each(rowsOf(sample), (row) => `<row>${each(row, cell)}</row>`)
  const table = `<sst>${each(strings, (text) => `<si><t>${text}</t></si>`)}</sst>`
  return xlsxOf(rows, { 'xl/sharedStrings.xml': table }, sample)
}

function pptx(sample: Sample): Buffer {
  const shape = (role: string, texts: string[]) =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${role}"/></p:nvPr></p:nvSpPr><p:txBody>
      ${each(texts, (text) => `<a:p><a:r><a:t>${escaped(text)}</a:t></a:r></a:p>`)}</p:txBody></p:sp>`
  // The names run backwards, because only the presentation's list gives the order.
  const slides = sample.sections.map(({ heading, paragraphs }, at, { length }) => ({
    name: `slides/slide${length - at}.xml`,
    xml: `<p:sld>${shape('title', [heading])}${shape('body', paragraphs)}${shape('sldNum', ['7'])}</p:sld>`,
  }))
  const list = each(slides, (_, at) => `<p:sldId id="${256 + at}" r:id="r${at}"/>`)
  const entries = {
    'ppt/presentation.xml': `<p:presentation><p:sldIdLst>${list}</p:sldIdLst></p:presentation>`,
    'ppt/_rels/presentation.xml.rels': relations(
      ...slides.map(({ name }): [string, string] => ['slide', name]),
    ),
    ...Object.fromEntries(slides.map(({ name, xml }) => [`ppt/${name}`, xml])),
  }
  return officeFile('ppt/presentation.xml', entries, sample)
}

function odt(sample: Sample): Buffer {
  const body = flow(
    sample,
    (text) => `<text:h text:outline-level="1">${text}</text:h>`,
    (text) => `<text:p>${text}</text:p>`,
  )
  return openDocumentOf('text', body, sample)
}

function rtf({ title, author, sections }: Sample): Buffer {
  const spell = (text: string) =>
    text.replace(/[\\{}\x80-\xff]/g, (character) => `\\'${character.charCodeAt(0).toString(16)}`)
  const body = each(
    sections,
    ({ heading, paragraphs }) =>
      `\\pard\\outlinelevel0 ${spell(heading)}\\par\n` +
      each(paragraphs, (text) => `\\pard ${spell(text)}\\par\n`),
  )
  const info = `{\\info{\\title ${spell(title)}}{\\author ${spell(author)}}}`
  return Buffer.from(`{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}${info}\n${body}}`)
}

function txt(sample: Sample): Buffer {
  return Buffer.from(`${rowsOf(sample).flat().join('\n\n')}\n`)
}

function md({ title, author, sections }: Sample): Buffer {
  const blocks = sections.flatMap(({ heading, paragraphs }) => [`# ${heading}`, ...paragraphs])
  return Buffer.from(`---\ntitle: ${title}\nauthor: ${author}\n---\n\n${blocks.join('\n\n')}\n`)
}

const tagged = (sample: Sample, heading: string) =>
  flow(
    sample,
    (text) => `<${heading}>${text}</${heading}>\n`,
    (text) => `<p>${text}</p>\n`,
  )

function html(sample: Sample): Buffer {
  const head = `<title>${sample.title}</title><meta name="author" content="${sample.author}">`
  return Buffer.from(`<!doctype html><html><head>${head}</head><body>${tagged(sample, 'h1')}`)
}

function xml(sample: Sample): Buffer {
  const body = `<title>${escaped(sample.title)}</title>${tagged(sample, 'heading')}`
  return Buffer.from(`<?xml version="1.0"?>\n<report>${body}</report>`)
}

function json(sample: Sample): Buffer {
  return Buffer.from(JSON.stringify(sample, null, 2))
}

function csv(sample: Sample): Buffer {
  const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`
  return Buffer.from(each(rowsOf(sample), (row) => `${row.map(quoted).join(',')}\r\n`))
}

/** An e-mail with these headers, whose parts are each a `Content-Type` and some bytes. */
export function emailOf(headers: string[], parts: [type: string, bytes: Buffer][]): Buffer {
  const lines = [...headers, 'MIME-Version: 1.0', 'Content-Type: multipart/mixed; boundary=cut', '']
  for (const [type, bytes] of parts) {
    const encoded = bytes.toString('base64').replace(/.{76}/g, '$&\r\n')
    lines.push('--cut', `Content-Type: ${type}`, 'Content-Transfer-Encoding: base64', '', encoded)
  }
  return Buffer.from([...lines, '--cut--', ''].join('\r\n'))
}

function eml(sample: Sample): Buffer {
  const headers = [`From: ${sample.author} <records@example.org>`, `Subject: ${sample.title}`]
  return emailOf(headers, [['text/plain; charset=utf-8', txt(sample)]])
}

/**
 * Writes a sample in each format, by extension: `writers.pdf(makeSample(100))`. The office files
 * have only what a reader of text needs, and an office suite may refuse them.
 */
export const writers = { pdf, docx, xlsx, pptx, odt, rtf, eml, csv, json, xml, html, md, txt }
