import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { benchFile, installPython, need } from '../install.ts'
import { type PdfScore, scorePdf } from '../pdf-scores.ts'
import { measure } from '../processes.ts'
import { median, printSection, printTable } from '../report.ts'
import type { Case } from '../settings.ts'

const PYMUPDF4LLM = { pymupdf4llm: '2.2' }
/** A small set read once would time little but the start of each side. */
const PASSES = 5

const total = (scores: PdfScore[], key: keyof PdfScore) =>
  scores.reduce((sum, score) => sum + score[key], 0)

export const pdf: Case = async (settings, dir) => {
  if (!existsSync(settings.pdfs)) {
    return printSection('PDFs', `Skipped: there is no ${settings.pdfs}; see --pdfs.`)
  }
  const names = readdirSync(join(settings.pdfs, 'files')).map((name) => basename(name, '.pdf'))
  const paths = names.map((name) => join(settings.pdfs, 'files', `${name}.pdf`))
  const truths = names.map((name) =>
    readFileSync(join(settings.pdfs, 'truth', `${name}.md`), 'utf8'),
  )
  const perfect = truths.map((truth) => scorePdf(truth, truth))

  const sides = [{ name: 'trawld', command: [process.execPath, benchFile('pdf-text.mjs')] }]
  if (!settings.alone) {
    need('pdftotext', "Debian's poppler-utils")
    const peer = [installPython(PYMUPDF4LLM), benchFile('peers/pdf_text.py')]
    sides.push(
      { name: `pymupdf4llm ${PYMUPDF4LLM.pymupdf4llm}`, command: [...peer, 'pymupdf4llm'] },
      { name: 'pdftotext', command: [...peer, 'pdftotext'] },
    )
  }
  const out = join(dir, 'texts.json')
  const inputs = Array.from({ length: PASSES }, () => paths).flat()
  const rows = []
  for (const { name, command } of sides) {
    const runs: { seconds: number; texts: string[] }[] = []
    while (runs.length < settings.runs) {
      await measure([...command, out, ...inputs], process.cwd())
      runs.push(JSON.parse(readFileSync(out, 'utf8')))
    }
    const scores = truths.map((truth, at) => scorePdf(runs[0].texts[at], truth))
    rows.push({
      side: name,
      'ms/file': ((1000 * median(runs.map(({ seconds }) => seconds))) / inputs.length).toFixed(1),
      words: (total(scores, 'words') / names.length).toFixed(3),
      order: (total(scores, 'order') / names.length).toFixed(3),
      [`headings of ${total(perfect, 'headings')}`]: total(scores, 'headings'),
      [`table rows of ${total(perfect, 'rows')}`]: total(scores, 'rows'),
    })
  }
  printSection(
    'PDFs',
    `Scores are agreement with the reference Markdown of ${names.length} files. ` +
      `Times are from file to text, over ${PASSES} passes in a new process.`,
  )
  printTable(rows)
}
