import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  isHeldOut,
  meanScores,
  readCorpus,
  scoreText,
} from '../../../scripts/content-model/corpus.ts'
import { benchFile, installPython } from '../install.ts'
import { measure } from '../processes.ts'
import { median, printSection, printTable } from '../report.ts'
import type { Case } from '../settings.ts'

const TRAFILATURA = { trafilatura: '2.4.0', lxml_html_clean: '0.4.9' }

export const content: Case = async (settings, dir) => {
  if (!existsSync(settings.corpus)) {
    return printSection('Main content', `Skipped: there is no ${settings.corpus}; see --corpus.`)
  }
  const isArchive = /\.tar\.\w+$/.test(settings.corpus)
  if (isArchive) execFileSync('tar', ['-xf', settings.corpus, '-C', dir, '--strip-components=1'])
  const samples = readCorpus(isArchive ? dir : settings.corpus)

  const sides = [{ name: 'trawld', command: [process.execPath, benchFile('main-content.mjs')] }]
  if (!settings.alone) {
    const command = [installPython(TRAFILATURA), benchFile('peers/main_content.py')]
    sides.push({ name: `trafilatura ${TRAFILATURA.trafilatura}`, command })
  }
  const out = join(dir, 'texts.json')
  const rows = []
  for (const { name, command } of sides) {
    const runs = []
    while (runs.length < settings.runs) {
      await measure([...command, out, ...samples.map(({ path }) => path)], process.cwd())
      runs.push(JSON.parse(readFileSync(out, 'utf8')))
    }
    const scored = samples.flatMap((sample, at) =>
      isHeldOut(sample)
        ? { type: sample.type, score: scoreText(runs[0].texts[at], sample.text) }
        : [],
    )
    const [all, ...types] = meanScores(scored)
    const perPage = (key: string) =>
      ((1000 * median(runs.map((run) => run[key]))) / samples.length).toFixed(1)
    rows.push({
      side: name,
      'ms/page': perPage('seconds'),
      'processor ms': perPage('processorSeconds'),
      precision: all.precision,
      recall: all.recall,
      F1: all.f1,
      ...Object.fromEntries(types.map(({ type, pages, f1 }) => [`${type} (${pages})`, f1])),
    })
  }
  printSection(
    'Main content',
    `Scores are means over the ${samples.filter(isHeldOut).length} pages of WCXB whose sites the model was ` +
      `neither trained nor tuned on. Times are from bytes to text, over all ${samples.length} in a new process.`,
  )
  printTable(rows)
}
