// Trains the model that picks a page's main content: `npm run train -- <corpus folder>`.
// With `--validate` it writes nothing, and scores each third of the training sites by the others.
import { writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { mainContent } from '../../plugin-sdk/content/html/main-content/select.ts'
import { writeMarkdown } from '../../plugin-sdk/content/html/markdown.ts'
import { isHeldOut, meanScores, readCorpus, scoreText } from './corpus.ts'
import { fitModel, foldsOf } from './fit.ts'
import { labelPage } from './pages.ts'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { validate: { type: 'boolean' } },
})
if (positionals.length !== 1) throw new Error('name the folder that has truth.json and html/')
const pages = readCorpus(positionals[0])
  .filter((sample) => !isHeldOut(sample))
  .map(labelPage)

if (values.validate) {
  const scored = foldsOf(pages, 3).flatMap(({ own, others }) => {
    const model = fitModel(others)
    return own.map(({ type, text, measures }) => {
      const found = writeMarkdown(mainContent(measures.page, () => model))
      return { type, score: scoreText(found.text, text) }
    })
  })
  console.table(meanScores(scored))
} else {
  const { names, words, trees } = fitModel(pages)
  const model = {
    trainedOn: 'WCXB, github.com/Murrough-Foley/web-content-extraction-benchmark (CC-BY-4.0)',
    names: Object.fromEntries(names),
    words: Object.fromEntries(words),
    trees,
  }
  const file = new URL('../../plugin-sdk/content/html/main-content/model.json', import.meta.url)
  writeFileSync(file, `${JSON.stringify(model)}\n`)
}
